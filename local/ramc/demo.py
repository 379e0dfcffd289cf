"""Write a small synthetic corpus in the release's layout. Dev and test voices are never heard in training."""

from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator

from leitai.arguments import Parser
from leitai.augment.waveform import coloured_noise, room_response
from leitai.config import read_yaml, validated
from leitai.dialogues.simulator import SAMPLE_RATE, SimulationConfig
from leitai.dialogues.turn_taking import Placed, TurnTaking, converse, record
from leitai.errors import run_main
from leitai.files import write_lines
from local.espeak import WORDS, Synthesizer, Voice, trimmed
from local.ramc.layout import NOBODY, OVERLAP_TAG, PARTITION, RELEASE

VARIANTS = {  # men's, then women's
    "train": (("m1", "m2", "m3", "m4", "m5", "m6"), ("f1", "f2", "f3", "Annie", "linda")),
    "dev": (("m7", "david"), ("f4", "steph")),
    "test": (("m8", "john"), ("f5", "belinda")),
}
FIRST_NUMBERS = {"test": 1, "train": 160, "dev": 1423}
REPLIES = ("嗯", "对", "好", "是", "啊")
SECONDS_A_WORD = 0.55
# The release marks some overlapped speech and some noises, with a speaker who is nobody.
UNNAMED_SHARE, TAGGED_PAUSE_SECONDS = 0.03, 1.2


class Talker:
    """A `Voice` of the simulator, which remembers what it said."""

    def __init__(self, number: int, split: str, synthesizer: Synthesizer, rng: Generator) -> None:
        variants = VARIANTS[split][number % 2]
        self.name, self.gender = f"G{number + 1:08}", "男女"[number % 2]
        self.voice = Voice(
            variants[number // 2 % len(variants)], int(rng.integers(30, 70)), int(rng.integers(170, 210))
        )
        self.synthesizer, self.rng = synthesizer, rng
        self.said: list[str] = []

    def __call__(self, seconds: float) -> np.ndarray:
        words = round(seconds / SECONDS_A_WORD)
        self.said.append("".join(self.rng.choice(WORDS, words)) or str(self.rng.choice(REPLIES)))
        samples = self.synthesizer.speak(self.said[-1], "cmn", self.voice, SAMPLE_RATE)
        return np.asarray(trimmed(samples) / samples.std())


def transcript(placed: list[Placed], talkers: list[Talker], rng: Generator) -> list[str]:
    lines, before = [], 0.0
    for each in placed:
        (start, end), talker = each.span(SAMPLE_RATE), talkers[each.speaker]
        if start - before > TAGGED_PAUSE_SECONDS:
            lines.append(f"[{before + 0.3:.3f},{start - 0.3:.3f}]\t{NOBODY}\t无,普通话\t[*]")
        cells = [talker.name, f"{talker.gender},普通话", talker.said.pop(0) + "。"]
        unnamed = rng.random() < UNNAMED_SHARE
        lines.append(
            "\t".join([f"[{start:.3f},{end:.3f}]", *([NOBODY, "无,普通话", OVERLAP_TAG] if unnamed else cells)])
        )
        before = end
    return lines


def write_demo(root: Path, turns: TurnTaking, recordings: dict[str, int], seconds: float) -> None:
    synthesizer, rng, release = Synthesizer(), np.random.default_rng(0), root / RELEASE
    (release / "WAV").mkdir(parents=True)
    people = ["CHANNEL\tSPEAKER_ID\tGENDER\tAGE\tREGION,CITY\tDEVICE"]
    talks = ["CHANNEL\tUTTRANS_ID\tSPEAKER_ID-1\tSPEAKER_ID-2\tTOPIC\tVALID(min)\tTOTAL(min)\tEnvironment"]
    for split, count in recordings.items():
        listing = ["/MagicData-RAMC/WAV"]
        for number in range(FIRST_NUMBERS[split], FIRST_NUMBERS[split] + count):
            name = f"CTS-CN-F2F-2019-11-15-{number}"
            talkers = [Talker(len(people) - 1 + side, split, synthesizer, rng) for side in (0, 1)]
            placed = converse(talkers, turns, seconds, SAMPLE_RATE, rng)
            room, noise = room_response(rng.uniform(0.1, 0.25), SAMPLE_RATE, rng), coloured_noise(10 * SAMPLE_RATE, rng)
            samples = record(placed, room, noise, rng.uniform(25, 35), SAMPLE_RATE, rng)
            soundfile.write(release / "WAV" / f"{name}.wav", samples, SAMPLE_RATE)
            write_lines(release / "TXT" / f"{name}.txt", transcript(placed, talkers, rng))
            listing.append(f"{name}.wav\t{len(samples)}")
            people += [f"C0\t{t.name}\t{'M' if t.gender == '男' else 'F'}\tadult\tnone\tsynthesiser" for t in talkers]
            minutes = [f"{n / SAMPLE_RATE / 60:.2f}" for n in (sum(len(each.samples) for each in placed), len(samples))]
            talks.append("\t".join(["C0", f"{name}.wav", *(t.name for t in talkers), "闲聊", *minutes, "室内"]))
        write_lines(root / PARTITION / f"{split}.tsv", listing)
    write_lines(release / "SPKINFO.txt", people)
    write_lines(release / "UTTERANCEINFO.txt", talks)


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("simulation", type=Path, help="the YAML file with the statistics of turns")
    parser.add_argument("root", type=Path)
    options = parser.parse_args()
    turns = validated(SimulationConfig, read_yaml(options.simulation), options.simulation).turns
    write_demo(options.root, turns, {"train": 16, "dev": 3, "test": 3}, seconds=50)


if __name__ == "__main__":
    run_main(main)
