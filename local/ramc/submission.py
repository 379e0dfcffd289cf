"""Stage 7: one RTTM for all test recordings, checked against what the challenge's scorer demands."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from leitai.arguments import Parser, switch
from leitai.data.rttm import write_rttm
from leitai.data.summary import read_summary
from leitai.diarization.stages.decoding import read_answers
from leitai.errors import UserError, run_main, some_of
from leitai.runtime.card import read_card

ALLOWED_DATA = frozenset({"VoxCeleb", "CN-Celeb", "MUSAN", "RIRS_NOISES"})
STRICT_LINE = re.compile(r"SPEAKER (\S+) 1 (\d+\.\d+) (\d+\.\d+) <NA> <NA> \S+ <NA> <NA>")
# The scorer gives no average if a recording is absent.
TOKEN_SEGMENT = (0.0, 0.001, "speaker1")
ROUNDING_SECONDS = 0.001


def check_rules(card: dict[str, Any]) -> None:
    other = [] if card["data"]["layout"] == "ramc" else [card["data"]["name"]]
    if forbidden := sorted({*card["outside_data"], *other} - ALLOWED_DATA):
        raise UserError(
            f"the model used {some_of(forbidden)}, and the challenge allows only RAMC, "
            f"{', '.join(sorted(ALLOWED_DATA))}. --allow-outside-data writes the submission all the same."
        )


def validate(path: Path, seconds: Mapping[str, float]) -> None:
    """`seconds` has each recording's length."""
    present = set()
    for number, line in enumerate(path.read_bytes().decode().removesuffix("\n").split("\n"), start=1):
        if not (match := STRICT_LINE.fullmatch(line)) or match[1] not in seconds:
            raise UserError(f"{path} line {number} is not ten fields with single spaces, for a test recording")
        if not 0 < float(match[3]) <= seconds[match[1]] - float(match[2]) + ROUNDING_SECONDS:
            raise UserError(f"{path} line {number} has no length, or runs past the end of its recording")
        present.add(match[1])
    if absent := sorted(seconds.keys() - present):
        raise UserError(f"{path} lacks {some_of(absent)}")


def submit(dialogues: Path, decoded: Path, path: Path, allow_outside_data: bool) -> None:
    summary = read_summary(dialogues)
    card = read_card(decoded)
    if "ramc" not in (summary["layout"], card["data"]["layout"]):
        print("note: neither the corpus nor the model is RAMC's, so the challenge's rules on data are not checked")
    elif not allow_outside_data:
        check_rules(card)
    split = "test" if "test" in summary["sets"] else "dev"
    seconds = dict.fromkeys(summary["sets"][split]["listed"], TOKEN_SEGMENT[1]) | summary["sets"][split]["seconds"]
    answers = read_answers(decoded, split)
    write_rttm(path, {name: answers.get(name, [TOKEN_SEGMENT]) for name in sorted(seconds)})
    validate(path, seconds)
    print(f"  {sum(map(len, answers.values())):,} segments of {len(seconds)} {split} recordings")
    if empty := sorted(seconds.keys() - answers.keys()):
        print(f"note: the scorer needs every recording, so those without an answer get a millisecond: {some_of(empty)}")


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--allow-outside-data", type=switch, default=False)
    for name in ("dialogues", "answers", "submission"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    submit(options.dialogues, options.answers, options.submission, options.allow_outside_data)


if __name__ == "__main__":
    run_main(main)
