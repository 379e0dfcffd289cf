"""Dialogues between the speakers of a single-voice corpus, written as a corpus with an RTTM beside each file."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import soundfile
from lhotse.cut.data import DataCut
from numpy.random import Generator
from pydantic import NonNegativeInt, PositiveFloat

from leitai.augment.sounds import corpus_name, read_sound, sound_files
from leitai.augment.waveform import coloured_noise, reverberation_seconds, room_response
from leitai.config import Section
from leitai.data.manifests import cuts_with_audio, read_cuts
from leitai.data.rttm import rttm_name, write_rttm
from leitai.data.splits import SPLITS
from leitai.data.summary import DATA_FORMAT_VERSION, read_summary
from leitai.dialogues.tape import Take, Tape
from leitai.dialogues.turn_taking import TurnTaking, converse, record
from leitai.errors import UserError
from leitai.files import write_json, write_lines
from leitai.runtime.frontend import resample

SAMPLE_RATE = 16000
SIMULATION_FILE = "simulation.json"
GENERATED_NOISE_SECONDS = 30
SPEAKERS_KEPT = 128
MOST_FAILED_PAIRS = 50


class Hours(Section):
    train: PositiveFloat
    dev: PositiveFloat
    test: PositiveFloat


class SimulationConfig(Section):
    turns: TurnTaking
    hours: Hours
    most_repeats: PositiveFloat  # a small split gets at most this many times its own length
    longest_seconds: PositiveFloat
    rt60: tuple[PositiveFloat, PositiveFloat]
    snr_db: tuple[float, float]
    seed: NonNegativeInt = 0


class Scenes:
    """Rooms and noises for one split: measured ones where a corpus is given, else generated."""

    def __init__(self, config: SimulationConfig, noise: Path | None, rir: Path | None, split: str) -> None:
        self.rt60, self.rir = config.rt60, rir
        self.noises, self.rooms = sound_files(noise, split), sound_files(rir, split)

    def room(self, rng: Generator) -> np.ndarray:
        if not self.rooms:
            return room_response(rng.uniform(*self.rt60), SAMPLE_RATE, rng)
        for index in rng.permutation(len(self.rooms)):
            response = read_sound(self.rooms[index], SAMPLE_RATE)
            if reverberation_seconds(response, SAMPLE_RATE) <= max(self.rt60):
                return response
        raise UserError(f"every room of --rir rings for over {max(self.rt60)} s. Add small rooms, or raise `rt60`.")

    def noise(self, rng: Generator) -> np.ndarray:
        if not self.noises:
            return coloured_noise(GENERATED_NOISE_SECONDS * SAMPLE_RATE, rng)
        return read_sound(self.noises[rng.integers(len(self.noises))], SAMPLE_RATE)


def simulate(utterances: Path, config: SimulationConfig, noise: Path | None, rir: Path | None, folder: Path) -> None:
    summary, rows = read_summary(utterances), ["file\tsplit"]
    for split in (split for split in SPLITS if split in summary["sets"]):
        hours = min(getattr(config.hours, split), config.most_repeats * summary["sets"][split]["hours"])
        rng = np.random.default_rng([config.seed, SPLITS.index(split)])
        dialogues = _dialogues(read_cuts(utterances, [split]), config, Scenes(config, noise, rir, split), rng)
        for number, (samples, segments) in enumerate(dialogues, start=1):
            name = f"{split}{number:04}"
            write_rttm(folder / split / f"{name}.rttm", {name: segments})
            soundfile.write(folder / split / f"{name}.flac", samples, SAMPLE_RATE)
            rows.append(f"{split}/{name}.flac\t{split}")
            if (hours := hours - len(samples) / SAMPLE_RATE / 3600) <= 0:
                break
    write_lines(folder / "index.tsv", rows)
    sounds = [corpus_name(str(corpus)) for corpus in (noise, rir) if corpus]
    about = {"corpus": summary["corpus"], "layout": "simulated", "outside_data": sounds}
    write_json(folder / SIMULATION_FILE, about, DATA_FORMAT_VERSION)


def pairs(genders: dict[str, str], rng: Generator) -> Iterator[tuple[str, str]]:
    """Every speaker leads in turn. Every other pair is of one gender, as far as the genders are known."""
    speakers, alike = sorted(genders), itertools.cycle((True, False))
    while True:
        for leader in rng.permutation(speakers).tolist():
            others, same = [speaker for speaker in speakers if speaker != leader], next(alike)
            fitting = [speaker for speaker in others if (genders[speaker] == genders[leader]) == same] or others
            yield leader, fitting[rng.integers(len(fitting))]


def _dialogues(
    cuts: list[DataCut], config: SimulationConfig, scenes: Scenes, rng: Generator
) -> Iterator[tuple[np.ndarray, list[tuple[float, float, str]]]]:
    by_speaker: dict[str, list[DataCut]] = defaultdict(list)
    for index in rng.permutation(len(cuts)):
        by_speaker[cuts[index].supervisions[0].speaker].append(cuts[index])

    @lru_cache(SPEAKERS_KEPT)
    def takes(speaker: str) -> list[Take]:
        own = by_speaker[speaker]
        enough = np.searchsorted(np.cumsum([cut.duration for cut in own]), config.longest_seconds) + 1
        heard = cuts_with_audio(own[:enough])
        return [Take(resample(audio.mean(axis=0), c.sampling_rate, SAMPLE_RATE), SAMPLE_RATE) for c, audio in heard]

    genders = {speaker: (own[0].supervisions[0].gender or "")[:1].lower() for speaker, own in by_speaker.items()}
    failed = 0
    for pair in pairs(genders, rng):
        tapes = [Tape([takes(name)[i] for i in rng.permutation(len(takes(name)))]) for name in pair]
        placed = converse(tapes, config.turns, config.longest_seconds, SAMPLE_RATE, rng)
        failed = 0 if len({each.speaker for each in placed}) == len(pair) else failed + 1
        if failed > MOST_FAILED_PAIRS:
            raise UserError(f"speakers such as {pair[0]} say too little for a dialogue. Give each 10 s or more.")
        if not failed:
            samples = record(placed, scenes.room(rng), scenes.noise(rng), rng.uniform(*config.snr_db), SAMPLE_RATE, rng)
            yield samples, [(*each.span(SAMPLE_RATE), rttm_name(pair[each.speaker])) for each in placed]
