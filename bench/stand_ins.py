"""Features and answers of the right form and size, in place of hours of stages 2 to 5."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from leitai.data.feature_store import FEATURE_TYPE, StoredItem
from leitai.data.listings import cut_rows
from leitai.data.rttm import write_rttm
from leitai.data.summary import DATA_FORMAT_VERSION, read_references, read_summary
from leitai.dialogues.references import chosen_version, read_reference
from leitai.files import write_json, write_jsonl, write_lines
from leitai.recognition.stages.transcripts import DECODED, stream_transcripts
from leitai.recognition.text_files import write_texts
from leitai.runtime.card import read_card, write_card
from leitai.runtime.frontend import Frontend
from leitai.stutter.labels import write_labels
from leitai.stutter.stages.clips import stream_clips
from leitai.tasks.classification.hypotheses import Scores, write_answers
from leitai.tree import ROOT

MODELS = ROOT / "tests" / "data" / "format1"
ARCHIVE_NUMBERS = 1 << 22


def features(manifests: Path, frontend: Frontend, folder: Path) -> None:
    """Every item has its true length, and they all lie at the start of one archive of noise."""

    def items() -> Iterator[StoredItem]:
        for row in cut_rows(manifests):
            samples = round(row["duration"] * frontend.sample_rate)
            frames = 1 + (samples - frontend.frame_length) // frontend.frame_shift
            yield StoredItem(row["id"], "archive.1.bin", 0, frames, frontend.num_bins, samples, 0)

    write_jsonl(folder / "index.1.jsonl", map(StoredItem._asdict, items()))
    np.random.default_rng(0).uniform(5, 20, ARCHIVE_NUMBERS).astype(FEATURE_TYPE).tofile(folder / "archive.1.bin")
    write_json(folder / "features.json", {"waveforms": True}, DATA_FORMAT_VERSION)


def classes(manifests: Path, folder: Path) -> None:
    references, rng = read_references(manifests), np.random.default_rng(0)
    labels = sorted({reference.label for reference in references})
    by_utt = {r.utt: np.log(rng.dirichlet(np.ones(len(labels)))) for r in references if r.split == "dev"}
    write_answers(folder / "dev", Scores(labels, by_utt))
    write_card(folder, read_card(MODELS / "model") | {"labels": labels})


def turns(dialogues: Path, folder: Path) -> None:
    card = read_card(MODELS / "diarizer")
    for split in read_summary(dialogues)["sets"].keys() & DECODED:
        reference = read_reference(dialogues, split, chosen_version(dialogues, ""))
        late = {name: [(a + 0.2, b + 0.1, speaker) for a, b, speaker in own] for name, own in reference.items()}
        for method in ("hyp", *card["methods"]):
            write_rttm(folder / split / f"{method}.rttm", late)
    write_card(folder, card)


def text(manifests: Path, folder: Path) -> None:
    searches, held_out = (
        ["attention_rescoring", "ctc_greedy"],
        [t for t in stream_transcripts(manifests) if t.references],
    )
    for split, search in ((split, search) for split in DECODED for search in searches):
        write_texts(folder / split / f"{search}.txt", {t.utt: f"啊{t.text[2:]}" for t in held_out if t.split == split})
    write_card(folder, read_card(MODELS / "recognizer") | {"searches": searches, "hotwords": None})


def events(manifests: Path, folder: Path) -> None:
    rng = np.random.default_rng(0)
    for split in DECODED:
        chances = {clip.utt: rng.random(len(clip.labels)) for clip in stream_clips(manifests) if clip.split == split}
        write_labels(
            folder / split / "hyp.txt", {utt: own.round().astype(int).tolist() for utt, own in chances.items()}
        )
        write_lines(folder / split / "prob.txt", (f"{utt} {','.join(map(str, own))}" for utt, own in chances.items()))
    shutil.copytree(MODELS / "detector", folder, dirs_exist_ok=True)
