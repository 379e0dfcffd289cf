"""Stage 6: `results.json`, and its tables."""

from pathlib import Path
from typing import Any

from leitai import __version__
from leitai.data.summary import read_summary
from leitai.dialogues.references import chosen_version, read_reference
from leitai.diarization.stages.decoding import DECODED_SPLITS, read_answers
from leitai.diarization.stages.stored_embeddings import read_embeddings
from leitai.metrics.diarization import diarization_scores
from leitai.metrics.swaps import swap_warnings
from leitai.metrics.timeline import Segment
from leitai.metrics.verification import verification_eer
from leitai.runtime.card import read_card
from leitai.terminal import aligned

USUAL_COLLAR = 0.25
COLUMNS = {"cder": "CDER", "cder_strict": "strict CDER", "der": "DER", "der_collar": "DER ±0.25", "jer": "JER"}

Recordings = dict[str, list[Segment]]


def score_experiment(dialogues: Path, decoded: Path, version: str, trials: Path | None) -> dict[str, Any]:
    summary, card, version = read_summary(dialogues), read_card(decoded), chosen_version(dialogues, version)
    sets, comparison, notes = {}, [], []
    for split in (split for split in DECODED_SPLITS if split in summary["sets"]):
        listed = summary["sets"][split]
        if unlabelled := listed["seconds"].keys() - set(listed["labelled"]):
            notes.append(f"{len(unlabelled)} {split} recording(s) have no reference, and are decoded but not scored")
        if split == "test" and (known := set(listed["speaker_marks"]) & set(card["heard_speakers"])):
            notes.append(f"{len(known)} test speaker(s) have the name of one that the model was trained or tuned on")
        if not listed["labelled"]:
            continue
        references = {name: read_reference(dialogues, split, name) for name in summary["references"]}
        for method in card["methods"]:
            # A recording in which nothing was found has an answer, unlike one whose audio was unusable.
            answers: Recordings = {name: [] for name in listed["seconds"]} | read_answers(decoded, split, method)
            for name, reference in references.items():
                scores = _scores(reference, answers)
                comparison.append(
                    {"set": split, "method": method, "reference": name, **{k: scores[k] for k in COLUMNS}}
                )
                if (method, name) == (card["methods"][0], version):
                    throughout = {each: [(0.0, seconds, "one")] for each, seconds in listed["seconds"].items()}
                    one_speaker = diarization_scores(reference, throughout)
                    sets[split] = {**scores, "one_speaker": {key: one_speaker[key] for key in ("cder", "der")}}
                    notes += swap_warnings(reference, answers)

    embedded = {split: read_embeddings(trials, split) for split in DECODED_SPLITS} if trials else {}
    verification = {
        split: {"eer": verification_eer(vectors, speakers.tolist()), "utterances": len(vectors)}
        for split, found in embedded.items()
        if found
        for vectors, speakers in [found]
    }
    return {
        "task": "diarization",
        "leitai": __version__,
        "data": {key: summary[key] for key in ("corpus", "layout", "demo")},
        "system": card["description"],
        "trained_on": card["data"]["name"],
        "method": card["methods"][0],
        "reference": version,
        **{key: card[key] for key in ("speakers", "parameters", "training_seconds", "outside_data", "tuned_for")},
        "tuned_on": "dev",
        "sets": sets,
        "comparison": comparison,
        "verification": verification,
        "notes": notes,
    }


def _scores(references: Recordings, answers: Recordings) -> dict[str, Any]:
    scores = diarization_scores(references, answers)
    with_collar = diarization_scores(references, answers, collar=USUAL_COLLAR)
    counts = [
        [len({speaker for _, _, speaker in side.get(name, [])}) for side in (references, answers)]
        for name in references
    ]
    return {**scores, "der_collar": with_collar["der"], "right_speaker_counts": sum(a == b for a, b in counts)}


def format_results(results: dict[str, Any]) -> str:
    data, outside = results["data"], ", ".join(results["outside_data"]) or "none"
    source = f"dialogues simulated from {data['corpus']}" if data["layout"] == "simulated" else data["corpus"]
    lines = [
        f"System: {results['system']} ({results['parameters']:,} parameters), trained on {results['trained_on']}",
        f"Data: {source}. Outside data: {outside}.",
        f"Speakers: {results['speakers']}. Tuned on dev for {results['tuned_for']}.",
        *(["This is the demo: synthetic speech, whose figures are not results."] if data["demo"] else []),
    ]
    chosen = {"method": results["method"], "reference": results["reference"]}
    keys = ["method", "reference"] if len({row["reference"] for row in results["comparison"]}) > 1 else ["method"]
    rows = [["set", *keys, *COLUMNS.values()]]
    for row in results["comparison"]:
        if len(differing := [key for key in chosen if row[key] != chosen[key]]) > 1:
            continue
        rates = ["-" if row[key] is None else f"{row[key]:.2f}" for key in COLUMNS]
        rows.append([row["set"] + " *" * (not differing), *(row[key] for key in keys), *rates])
    remarks = ["In percent; * is the model's own method. The official CDER overlooks most missed turns."] * (
        len(rows) > 1
    )
    for split, found in results["sets"].items():
        remarks.append(
            f"{split}: the number of speakers is right in {found['right_speaker_counts']} of {found['n']} recordings"
        )
    for split, found in results["verification"].items():
        if found["eer"] is not None:
            remarks.append(
                f"{split}: the embeddings' EER is {found['eer']:.2f} over all pairs of {found['utterances']} utterances"
            )
    remarks += [f"note: {note}" for note in results["notes"]]
    return "\n\n".join(filter(None, ["\n".join(lines), aligned(rows) if len(rows) > 1 else "", "\n".join(remarks)]))
