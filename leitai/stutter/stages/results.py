"""Stages 6 and 7: `results.json` with its tables, and the submission."""

from pathlib import Path
from typing import Any

from leitai.data.provenance import describe_run, run_facts
from leitai.data.summary import read_summary
from leitai.errors import UserError
from leitai.metrics.events import event_scores
from leitai.recognition.stages.transcripts import DECODED
from leitai.runtime.card import read_card
from leitai.stutter.events import KINDS
from leitai.stutter.labels import read_labels, write_labels
from leitai.stutter.reports import format_scores
from leitai.stutter.stages.clips import read_clips


def score_experiment(manifests: Path, decoded: Path) -> dict[str, Any]:
    summary, card, clips, sets = read_summary(manifests), read_card(decoded), read_clips(manifests), {}
    for split in DECODED:
        if scored := [clip for clip in clips if clip.split == split and clip.labels]:
            references, groups = {c.utt: c.labels for c in scored}, {c.utt: c.groups for c in scored}
            sets[split] = event_scores(references, read_labels(decoded / split / "hyp.txt"), groups)
    return {
        "task": "stutter_detection",
        **run_facts(card, summary),
        "thresholds": card["thresholds"],
        "tuned_on": "dev",
        "sets": sets,
    }


def format_results(results: dict[str, Any]) -> str:
    tables = [
        format_scores(found, name, groups=name == list(results["sets"])[-1]) for name, found in results["sets"].items()
    ]
    return "\n\n".join(["\n".join(describe_run(results)), *(tables or ["No clip has labels, so nothing is scored."])])


def submit(manifests: Path, decoded: Path, path: Path) -> None:
    clips = read_clips(manifests)
    split = "test" if any(clip.split == "test" for clip in clips) else "dev"
    answers, utts = read_labels(decoded / split / "hyp.txt"), [clip.utt for clip in clips if clip.split == split]
    write_labels(path, {"_".join(utt.split()): answers.get(utt, [0] * len(KINDS)) for utt in utts})
    if len(read_labels(path)) != len(utts):
        raise UserError("two ids differ only in spaces and underscores, and a submitted id holds no space. Rename one.")
    print(f"  {len(utts):,} {split} clips")
    if outside := read_card(decoded)["outside_data"]:
        print(f"note: declare what the model used besides the corpus: {', '.join(outside)}")
