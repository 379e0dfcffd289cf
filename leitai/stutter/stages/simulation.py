"""Stage 0 for fluent speech: a table in which dev and test also stutter, at each severity.

Training speech stays fluent. Augmentation makes it stutter afresh in each epoch.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from leitai.data.corpus import Corpus, Utterance
from leitai.data.delimited import write_table
from leitai.data.inspection import Inspection, check_ids
from leitai.data.manifests import cuts_with_audio
from leitai.data.provenance import give_splits
from leitai.errors import UserError
from leitai.recognition.recognizer import Recognizer
from leitai.recognition.text import STUTTER_MARKUP, normalized, words
from leitai.runtime.frontend import resample
from leitai.stutter.events import KINDS, Event, labels_of
from leitai.stutter.labels import labels_in
from leitai.stutter.simulator import FILLERS, KIND_COUNTS, RATES, Stutterer, marked_up, plan
from leitai.stutter.syllables import Syllable, find_syllables

RATE = 16000
COLUMNS = (
    "utt",
    "file",
    "start",
    "end",
    "speaker",
    "split",
    "scenario",
    "severity",
    "version_of",
    *KINDS,
    "text",
    "events",
)
Row = dict[str, object]


class Simulation:
    def __init__(self, folder: Path, aligner: Recognizer | None) -> None:
        self.folder, self.aligner, self.written = folder, aligner, 0
        self.fillers: dict[str, list[np.ndarray]] = defaultdict(list)

    def versions(self, utterance: Utterance, samples: np.ndarray) -> Iterator[Row]:
        yield _fluent(utterance) | self._stored(samples)
        if utterance.split == "train":
            return
        said = words(normalized(utterance.text))
        aligned = self._aligned(samples, utterance.text)
        syllables, own = aligned or find_syllables(samples, RATE), self.fillers[utterance.speaker or utterance.id]
        own += (
            samples[each.start : each.end].copy() for each, word in zip(aligned, said, strict=False) if word in FILLERS
        )
        for severity, rate in RATES.items():
            rng = np.random.default_rng(zlib.crc32(f"{utterance.id} {severity}".encode()))
            edits = plan(syllables, RATE, rate, KIND_COUNTS, rng)
            stuttered, events = Stutterer(samples, RATE, syllables, rng, own)(edits)
            row = {
                "utt": f"{utterance.id}-{severity}",
                "severity": severity,
                "version_of": utterance.id,
                "text": marked_up(said, len(syllables), edits),
            }
            yield _fluent(utterance) | row | _labelled(events) | self._stored(stuttered)

    def _aligned(self, samples: np.ndarray, text: str) -> list[Syllable]:
        if not (self.aligner and normalized(text)):
            return []
        try:
            timed = self.aligner.align([resample(samples, RATE, self.aligner.frontend.sample_rate)], normalized(text))
        except UserError:  # the text does not fit the audio, which stage 2 names
            return []
        return find_syllables(samples, RATE, [word.start for word in timed])

    def _stored(self, samples: np.ndarray) -> Row:
        self.written += 1
        path = self.folder / "audio" / f"{self.written // 1000}" / f"{self.written}.flac"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples / max(np.abs(samples).max(), 1), RATE)
        return {"file": path.relative_to(self.folder), "start": "", "end": ""}


def simulate(corpus: Corpus, folder: Path, aligner: Recognizer | None, training: bool = True) -> None:
    check_ids(corpus.utterances)
    for utterance in corpus.utterances:
        if any(labels_in(utterance.columns, utterance.origin)) or STUTTER_MARKUP.search(utterance.text):
            raise UserError(f"{utterance.origin} stutters already, and --simulate takes fluent speech. Leave it out.")
    for note in give_splits(corpus, training):
        print(f"note: {note}")
    # A table can name a stretch of a file, but not a channel or a command.
    named = {u.id: u for u in corpus.utterances if u.split == "train" and u.channel is None and not u.audio.is_command}
    heard = {utterance.id: utterance for utterance in corpus.utterances if utterance.id not in named}
    inspection, simulation = Inspection(utterance.audio for utterance in heard.values()), Simulation(folder, aligner)
    cuts = {utt: inspection.cut(utterance) for utt, utterance in heard.items()}
    # What cannot be read is passed on as it is, for stage 1 to report and for the scores to count.
    rows = [
        _fluent(utterance) for utterance in (*named.values(), *(heard[utt] for utt, cut in cuts.items() if not cut))
    ]
    for cut, audio in cuts_with_audio(list(filter(None, cuts.values()))):
        rows += simulation.versions(heard[cut.id], resample(audio.mean(axis=0), cut.sampling_rate, RATE))
    write_table(folder / "index.tsv", [COLUMNS, *([row.get(name, "") for name in COLUMNS] for row in rows)])
    inspection.problems.clear()
    inspection.record(folder)
    counts = ", ".join(f"{kind} {sum(row[kind] == 1 for row in rows)}" for kind in KINDS)
    source = "the aligner" if aligner else "the signal"
    print(f"  {len(rows):,} utterances, with syllables from {source}; clips with {counts}")


def _fluent(utterance: Utterance) -> Row:
    where = {"file": utterance.audio.location, "start": utterance.start, "end": utterance.end or ""}
    about = {"utt": utterance.id, "speaker": utterance.speaker, "split": utterance.split, "severity": "fluent"}
    return {
        **where,
        **about,
        "scenario": utterance.columns.get("scenario", ""),
        **_labelled([]),
        "text": normalized(utterance.text),
    }


def _labelled(events: list[Event]) -> Row:
    times = " ".join(f"{event.kind}:{event.start:.3f}-{event.end:.3f}" for event in events)
    return {**dict(zip(KINDS, labels_of(events), strict=True)), "events": times}
