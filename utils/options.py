"""The parser behind `parse_options.sh`. It runs before set-up, so it keeps to the standard library.

Usage: options.py SCRIPT:LINE... -- ARGUMENT...
It reads the options that each SCRIPT declares above LINE, and prints (action, name, value) triples.
"""

from __future__ import annotations

import difflib
import itertools
import os
import re
import shlex
import string
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

DECLARATION = re.compile(r"([a-z][a-z0-9_]*)=(.*?)\s+# (?!shellcheck)(.+)")
ASSIGNMENT = re.compile(r"(?:export\s+)?([A-Za-z_][\w-]*)\s*=\s*(.*)")
WHOLE_NUMBERS = {"stage", "stop_stage", "nj", "ngpu"}

Action = tuple[str, str, str]


class OptionError(Exception):
    pass


@dataclass(frozen=True)
class Option:
    name: str
    default: str
    description: str

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def is_switch(self) -> bool:
        return self.default in ("true", "false")

    def action(self, value: str) -> Action:
        if self.is_switch:
            value = value.lower()
            if value not in ("true", "false"):
                raise OptionError(f"{self.flag} takes true or false, not '{value}'")
        if self.name in WHOLE_NUMBERS:
            if not re.fullmatch("[0-9]+", value):
                raise OptionError(f"{self.flag} takes a whole number, not '{value}'")
            value = str(int(value))  # bash would read 08 as octal
        if value.startswith("~/"):
            value = f"{Path.home()}{value[1:]}"
        return ("append" if self.default == "()" else "assign", self.name, value)


def declared_options(scripts: list[str]) -> dict[str, Option]:
    options = {}
    for script in scripts:
        path, _, last_line = script.rpartition(":")
        for line in Path(path).read_text(encoding="utf-8").splitlines()[: int(last_line)]:
            if match := DECLARATION.fullmatch(line):
                options[match[1]] = Option(*match.groups())
    return options


def find(options: dict[str, Option], typed: str) -> Option:
    name = typed.lstrip("-").replace("-", "_")
    if name in options:
        return options[name]
    nearest = difflib.get_close_matches(name.lower(), options, n=1, cutoff=0)
    hint = f" The nearest is {options[nearest[0]].flag}." if nearest else ""
    raise OptionError(f"unknown option {typed}.{hint} --help lists them all.")


def config_actions(options: dict[str, Option], path: str) -> Iterator[Action]:
    """Read a file of shell assignments. Variables are expanded; commands are never run."""
    try:
        lines = Path(path).expanduser().read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise OptionError(f"cannot read --config {path} as UTF-8 text: {error}") from None
    variables = dict(os.environ)
    for number, line in enumerate(map(str.strip, lines), start=1):
        if not line or line.startswith("#"):
            continue
        try:
            match = ASSIGNMENT.fullmatch(line)
            if not match:
                raise OptionError("expected name=value. A YAML file is given with --train-config.")
            option = find(options, match[1])
            for value in config_values(match[2], variables):
                variables[option.name] = value
                yield option.action(value)
        except (OptionError, ValueError) as error:
            raise OptionError(f"{path} line {number}: {error}") from None


def config_values(text: str, variables: dict[str, str]) -> list[str]:
    """The value on the right of an assignment, or an array's values."""
    array = re.fullmatch(r"\((.*)\)\s*(#.*)?", text)
    words = []
    for word in re.findall(r"""(?:"[^"]*"|'[^']*'|\\.|\S)+""", array[1] if array else text):
        if word.startswith("#"):
            break
        value = shlex.split(word)[0]
        try:
            words.append(value if word.startswith("'") else string.Template(value).substitute(variables))
        except (KeyError, ValueError):
            raise OptionError(f"cannot expand {word}: only variables that are set can follow a $") from None
    if len(words) > 1 and not array:
        raise OptionError("put a value that holds spaces in quotes")
    return words if array else words or [""]


def parse(options: dict[str, Option], arguments: list[str]) -> list[Action]:
    """Assignments from --config come first, so that the command line overrides them."""
    from_files: list[Action] = []
    typed: list[Action] = []
    with_config = {**options, "config": Option("config", "", "")}
    pending = list(arguments)
    while pending:
        argument = pending.pop(0)
        if argument == "--":
            return from_files + typed + [("positional", "", word) for word in pending]
        if not argument.startswith("-"):
            typed.append(("positional", "", argument))
            continue
        flag, equals, value = argument.partition("=")
        option = find(with_config, flag)
        if not equals:
            if option.is_switch and (not pending or pending[0].lower() not in ("true", "false")):
                value = "true"
            elif not pending or pending[0].startswith("--"):
                raise OptionError(f"{flag} needs a value")
            else:
                value = pending.pop(0)
        if option.name == "config":
            from_files += config_actions(options, value)
        else:
            typed.append(option.action(value))
    return from_files + typed


def help_text(script: str, options: dict[str, Option]) -> str:
    lines = Path(script.rpartition(":")[0]).read_text(encoding="utf-8").splitlines()[1:]
    header = [line[2:] for line in itertools.takewhile(lambda line: line.startswith("#"), lines)]
    rows = [
        f"  {option.flag:22}{option.description}" + ("" if option.default in ('""', "()") else f" [{option.default}]")
        for option in options.values()
    ]
    return "\n".join([*header, "", "Options:", *rows, f"  {'--config':22}a file of name=value lines that sets options"])


def main() -> None:
    divider = sys.argv.index("--")
    scripts, arguments = sys.argv[1:divider], sys.argv[divider + 1 :]
    options = declared_options(scripts)
    try:
        wants_help = {"-h", "--help"} & set(arguments)
        actions = [("help", "", help_text(scripts[0], options))] if wants_help else parse(options, arguments)
    except OptionError as error:
        sys.exit(f"error: {error}")
    fields = itertools.chain(*actions, ("end", "", ""))
    sys.stdout.buffer.write(b"".join(os.fsencode(field) + b"\0" for field in fields))


if __name__ == "__main__":
    main()
