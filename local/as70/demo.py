"""Write a small synthetic corpus in the layout of AS-70's authors, for some of the speakers of its splits."""

from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator

from leitai.arguments import Parser
from leitai.data.speaker_splits import read_speaker_split
from leitai.errors import run_main
from leitai.files import write_lines
from local.as70.layout import SAMPLE_RATE
from local.espeak import WORDS, Synthesizer, Voice, trimmed

# Each split has speakers of each severity among these, whichever published split is chosen.
SPEAKERS = "0001 0002 0004 0006 0008 0011 0012 0013 0015 0022 0030 0051 0052 0054 0067 0070".split()  # noqa: SIM905
VARIANTS = ("m1", "f1", "m2", "f2", "m3", "f3", "m4", "f4")
LINES = {"D{}_A.txt": 9, "D{}_B.txt": 2, "P{}.txt": 7}
STUTTERED_SHARE = {"mild": 0.2, "moderate": 0.3, "severe": 0.45}
ONSET_SECONDS, PAUSE_SECONDS, NOISE = 0.08, 0.3, 0.002


class Talker:
    def __init__(self, synthesizer: Synthesizer, voice: Voice, stuttered_share: float, rng: Generator) -> None:
        self.synthesizer, self.voice, self.stuttered_share, self.rng = synthesizer, voice, stuttered_share, rng

    def sentence(self) -> tuple[str, np.ndarray]:
        texts, sounds = zip(*map(self._word, self.rng.choice(WORDS[:30], self.rng.integers(2, 5))), strict=True)
        tag = "<overlap>" * (self.rng.random() < 0.1)
        return f"{tag}{texts[0]}{tag}{''.join(texts[1:])}。", np.concatenate(sounds)

    def _word(self, word: str) -> tuple[str, np.ndarray]:
        whole, gap = self._say(word), silence(0.06)
        if self.rng.random() >= self.stuttered_share:
            return word, whole
        first, rest = word[0], word[1:]
        kind, onset = self.rng.integers(5), whole[: round(ONSET_SECONDS * SAMPLE_RATE)]
        text, sounds = (
            (f"{first}/p{rest}", [self._say(first, slow=True), self._say(rest)]),
            (f"{first}/b{rest}", [onset, silence(0.5), whole]),
            (f"{first}/r{rest}", [onset, gap, onset, gap, whole]),
            (f"{first}[{first}]{rest}", [self._say(first), gap, whole]),
            (f"呃/i{word}", [self._say("呃"), gap, whole]),
        )[kind]
        return text, np.concatenate(sounds)

    def _say(self, text: str, slow: bool = False) -> np.ndarray:
        voice = Voice(self.voice.variant, self.voice.pitch, 80) if slow else self.voice
        return trimmed(self.synthesizer.speak(text, "cmn", voice, SAMPLE_RATE))


def silence(seconds: float) -> np.ndarray:
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)


def write_demo(root: Path) -> None:
    synthesizer, rng, listed = Synthesizer(), np.random.default_rng(0), read_speaker_split("challenge")
    interviewer = Talker(synthesizer, Voice("m7", 50, 190), STUTTERED_SHARE["mild"], rng)
    for number, speaker in enumerate(SPEAKERS):
        voice = Voice(VARIANTS[number % len(VARIANTS)], int(rng.integers(35, 65)), int(rng.integers(175, 205)))
        talker = Talker(synthesizer, voice, STUTTERED_SHARE[listed[speaker].severity], rng)
        sounds: list[np.ndarray] = []
        for name, count in LINES.items():
            lines = []
            for _ in range(count):
                text, samples = (interviewer if "_B" in name else talker).sentence()
                start = sum(map(len, sounds)) / SAMPLE_RATE
                sounds += [silence(PAUSE_SECONDS / 2), samples, silence(PAUSE_SECONDS)]
                lines.append(f"{start:.3f}\t{sum(map(len, sounds)) / SAMPLE_RATE - 0.01:.3f}\t{text}")
            write_lines(root / "annotation_deid_full" / speaker / name.format(speaker), lines)
        recording, path = np.concatenate(sounds), root / "audio_deid_full" / speaker / "meeting_01.wav"
        path.parent.mkdir(parents=True)
        soundfile.write(path, 0.8 * recording + rng.normal(0, NOISE, len(recording)), SAMPLE_RATE)


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("root", type=Path)
    write_demo(parser.parse_args().root)


if __name__ == "__main__":
    run_main(main)
