"""Command lines with the recipes' habits."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from leitai.errors import nearest


class Parser(argparse.ArgumentParser):
    """`--pcm_format` equals `--pcm-format`, and an unknown option names the nearest."""

    def __init__(self, description: str | None = None, **settings: Any) -> None:
        super().__init__(description=description, allow_abbrev=False, **settings)

    def parse_known_args(self, args: Sequence[str] | None = None, namespace: Any = None) -> Any:  # type: ignore[override]
        options, unknown = super().parse_known_args(args and [_with_hyphens(word) for word in args], namespace)
        if flags := [word.partition("=")[0] for word in unknown if word.startswith("-")]:
            self.error(f"unknown option {flags[0]}. {nearest(flags[0], self._option_string_actions)}")
        return options, unknown

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.format_usage()}error: {message}\n")


def job_parser(description: str | None) -> Parser:
    """For a program that does one job's share of the work or, without --job, gathers what the jobs wrote."""
    parser = Parser(description)
    parser.add_argument("--job", type=int)
    parser.add_argument("--jobs", type=int, default=1)
    return parser


def switch(text: str) -> bool:
    """A shell step's `true` or `false`."""
    return {"true": True, "false": False}[text]


def _with_hyphens(word: str) -> str:
    flag, equals, value = word.partition("=")
    return flag.replace("_", "-") + equals + value if word.startswith("--") else word
