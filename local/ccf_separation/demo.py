"""Write a small synthetic corpus in the layout of the separation release."""

from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator

from leitai.arguments import Parser
from leitai.errors import run_main
from leitai.runtime.frontend import fitted
from leitai.runtime.spectra import SAMPLE_RATE, SOURCES
from leitai.separation.folders import MIXTURE_FILE, write_sources
from leitai.separation.mixing import convolved, official_sources, within_full_scale
from leitai.separation.rooms import Rooms
from local.espeak import WORDS, Synthesizer, Voice

SETS = {"train": (24, ("m1", "f1", "m2", "f2", "m3")), "dev": (2, ("f3", "m4")), "test": (4, ("f4", "m5"))}
LENGTH = 3 * SAMPLE_RATE
# The lowest note in Hz, the partials as multiples of a note, and the seconds in which it dies away.
INSTRUMENTS = (
    (55, (1, 2), 0.6),  # a bass
    (330, (1, 3, 5), 5.0),  # a reed
    (880, (1, 2), 5.0),  # a flute
    (2100, (1, 1.6), 0.15),  # a bell
)
PENTATONIC = (0, 2, 4, 7, 9)


def tune(instrument: int, rng: Generator) -> np.ndarray:
    lowest, partials, decay = INSTRUMENTS[instrument]
    notes: list[np.ndarray] = []
    while sum(map(len, notes)) < LENGTH:
        times, hz = np.arange(0, rng.uniform(0.2, 0.7), 1 / SAMPLE_RATE), lowest * 2 ** (rng.choice(PENTATONIC) / 12)
        envelope = np.minimum(np.minimum(times, times[::-1]) / 0.02, np.exp(-times / decay))
        notes.append(0.1 * envelope * sum(np.sin(2 * np.pi * hz * each * times) / each**2 for each in partials))
    return np.concatenate(notes)[:LENGTH]


def write_demo(root: Path) -> None:
    synthesizer, rng, rooms = Synthesizer(), np.random.default_rng(0), Rooms(None, "demo")

    def tracks(variants: tuple[str, ...]) -> np.ndarray:
        voices = [Voice(name, int(rng.integers(35, 65)), 190) for name in rng.permutation(variants)[: rng.integers(3)]]
        talk = [synthesizer.speak("，".join(rng.choice(WORDS, 5)), "cmn", voice, SAMPLE_RATE) for voice in voices]
        music = [tune(each, rng) for each in rng.permutation(len(INSTRUMENTS))[: SOURCES - len(talk)]]
        return np.array([fitted(each, LENGTH) for each in talk + music], np.float32)

    for name, (count, variants) in SETS.items():
        for number in range(1, count + 1):
            draws = (rng.random(SOURCES - 1) < 0.5).tolist(), rng.uniform(-3, 3, SOURCES - 1).tolist()
            sources = official_sources(tracks(variants), rooms.response(rng), *draws)
            mixture, sources = within_full_scale(sources.sum(axis=0), sources)
            write_sources(folder := root / name / f"sample-{number:06}", sources, "PCM_16")
            soundfile.write(folder / MIXTURE_FILE, mixture, SAMPLE_RATE)

    feeds, scene = tracks(SETS["train"][1]), root / "train" / "office" / "scene1"
    heard = convolved(feeds[:, None], rooms.scene(rng, measured=False)).sum(axis=0)
    files = {"array/mixture-M1.wav": 0.5 * heard.T / np.abs(heard).max()}
    for name, samples in (files | {f"source/source-{k}.wav": feed for k, feed in enumerate(feeds, start=1)}).items():
        (scene / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(scene / name, samples, SAMPLE_RATE)


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("root", type=Path)
    write_demo(parser.parse_args().root)


if __name__ == "__main__":
    run_main(main)
