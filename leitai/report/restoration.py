"""Files before and after restoring, from the smallest gain to the largest."""

from pathlib import Path
from typing import Any

from leitai.data.scores import read_scores
from leitai.report.charts import spread
from leitai.report.media import Sound
from leitai.restoration.reports import SHOWN
from leitai.restoration.stages.held_out import read_pairs
from leitai.runtime.framing import SAMPLE_RATE

FILES_SHOWN, SECONDS_SHOWN = 6, 10


def errors(
    results: dict[str, Any], name: str, pairs: Path, restored: Path, inputs: Path, outputs: Path
) -> dict[str, Any]:
    rows = zip(read_pairs(pairs), read_scores(inputs)["files"], read_scores(outputs)["files"], strict=True)
    usable = [(pair, before, after) for pair, before, after in rows if pair.set == name and pair.name]
    key = next(key for key in SHOWN if all(key in before and key in after for _, before, after in usable))
    examples = []
    for pair, before, after in spread(sorted(usable, key=lambda row: row[2][key] - row[1][key]), FILES_SHOWN):
        files = {
            "Input" + _scores(before): pair.file(pairs, "noisy"),
            "Restored" + _scores(after): restored / name / pair.name,
        }
        files |= {"Clean": pair.file(pairs, "clean")} if pair.has_reference else {}
        sounds = {title: Sound.of_file(file, SECONDS_SHOWN).at(SAMPLE_RATE) for title, file in files.items()}
        examples.append((pair.name, ", ".join(pair.kinds), [sounds], max(each.peak for each in sounds.values())))
    return {"order": f"From the smallest gain in {SHOWN[key][0]} to the largest.", "examples": examples}


def _scores(row: dict[str, Any]) -> str:
    return "".join(f" · {title} {row[key]:.{digits}f}" for key, (title, digits) in SHOWN.items() if key in row)
