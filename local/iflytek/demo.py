"""Write a small synthetic corpus in the release's layout.

Every "dialect" reads Mandarin prompts with its own tones and sound changes. They are caricatures: all that they share
with the real dialects is the names. Voices are drawn independently of dialect, and dev's are never heard in training.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from pypinyin import Style, lazy_pinyin

from leitai.arguments import Parser
from leitai.augment.waveform import add_noise, coloured_noise
from leitai.data.units import mandarin_phones
from leitai.errors import run_main
from leitai.files import write_lines
from local.espeak import WORDS, Synthesizer, Voice

SAMPLE_RATE = 16000
TRAIN_VARIANTS = ("m1", "f1", "m2", "f2", "m3", "f3", "m4", "f4", "m5", "Annie", "m6", "linda")
DEV_VARIANTS = ("m7", "f5", "m8", "steph", "david")


@dataclass(frozen=True)
class Accent:
    tones: str  # what tones 1 to 4 become
    changes: tuple[tuple[str, str], ...]  # substitutions in a syllable's pinyin

    def pronounce(self, syllable: str) -> str:
        sounds, tone = syllable[:-1], int(syllable[-1])
        for pattern, replacement in self.changes:
            sounds = re.sub(pattern, replacement, sounds)
        return sounds + (self.tones + "5")[tone - 1]


ACCENTS = {
    "changsha": Accent("2212", ((r"^n", "l"), (r"^([zcs])h", r"\1"), (r"ng$", "n"))),
    "hebei": Accent("3414", ((r"^([zcs])(?!h)", r"\1h"), (r"(?<=[aeiu])n$", "ng"))),
    "kejia": Accent("1111", ((r"^[jq](?=i)", "k"), (r"^[xs]h?", "f"), (r"(?<=[^iuo])(e|ao)$", "ou"))),
    "minnan": Accent("4444", ((r"^f", "h"), (r"^[zc]h?i$", "du"), (r"^[zc]h?", "d"), (r"^[mn]", "b"))),
    "nanchang": Accent("3323", ((r"^b", "p"), (r"^d", "t"), (r"^g", "k"), (r"^j", "q"), (r"^z", "c"))),
    "shanghai": Accent("4121", ((r"ong$", "u"), (r"(?<=[aeiu])ng?$", ""), (r"a[oi]$", "a"))),
}


def write_speaker(
    folder: Path, count: int, variant: str, synthesizer: Synthesizer, rng: Generator
) -> dict[str, list[str]]:
    """Fill `<dialect>/<split>/<speaker>`, and return the phones of each file's prompt."""
    dialect, split, speaker = folder.parts[-3:]
    voice = Voice(variant, pitch=int(rng.integers(30, 70)), words_per_minute=int(rng.integers(160, 200)))
    level, snr_db, transcripts = rng.uniform(0.3, 0.8), rng.uniform(25, 40), {}
    for number in range(1, count + 1):
        long = number <= count // 2
        prompt, samples = "", np.zeros(0)
        # A long file is over 3 s, as in the release; three words stay well under.
        while not prompt or (long and len(samples) <= 3 * SAMPLE_RATE):
            prompt += "".join(rng.choice(WORDS, 2 if prompt else 6 if long else 3))
            pinyin = lazy_pinyin(prompt, style=Style.TONE3, neutral_tone_with_five=True)
            spoken = " ".join(map(ACCENTS[dialect].pronounce, pinyin))
            samples = level * synthesizer.speak(spoken, "cmn-latn-pinyin", voice, SAMPLE_RATE)
        samples = add_noise(samples, coloured_noise(len(samples), rng), snr_db)
        utt = f"{dialect}_{split}_{speaker}_{number:03}"
        parent = folder if split == "train" else folder / ("long" if long else "short")
        parent.mkdir(parents=True, exist_ok=True)
        (parent / f"{utt}.pcm").write_bytes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
        transcripts[utt] = mandarin_phones(prompt)
    return transcripts


def write_demo(root: Path, train_speakers: int, dev_speakers: int, per_speaker: int) -> None:
    synthesizer, rng = Synthesizer(), np.random.default_rng(0)
    splits = {"train": (1, train_speakers, TRAIN_VARIANTS), "dev": (31, dev_speakers, DEV_VARIANTS)}
    for dialect in ACCENTS:
        for split, (first, speakers, variants) in splits.items():
            lines = ["#!MLF!#"]
            for index in range(speakers):
                folder = root / dialect / split / f"speaker{first + index:02}"
                variant = variants[index % len(variants)]
                for utt, phones in write_speaker(folder, per_speaker, variant, synthesizer, rng).items():
                    lines += [f'"*/{utt}.lab"', "<s>", *phones, "</s>", "."]
            write_lines(root / dialect / f"{dialect}.{split}.mlf", lines)


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--train-speakers", type=int, default=10, help="in each dialect")
    parser.add_argument("--dev-speakers", type=int, default=3, help="in each dialect")
    parser.add_argument("--per-speaker", type=int, default=8, help="utterances")
    parser.add_argument("root", type=Path)
    options = parser.parse_args()
    write_demo(options.root, options.train_speakers, options.dev_speakers, options.per_speaker)


if __name__ == "__main__":
    run_main(main)
