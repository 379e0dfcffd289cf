"""Corpora with the releases' layouts, counts and lengths. The audio is silence, in files that take no disk."""

import struct
from pathlib import Path

import numpy as np
from numpy.random import Generator

from leitai.data.speaker_splits import read_speaker_split
from leitai.files import write_lines
from local.as70.layout import PUBLISHED
from local.espeak import WORDS
from local.iflytek.layout import ROUND_TWO
from local.ramc.layout import PARTITION, RECORDINGS, RELEASE

RATE = 16000


def silence(path: Path, seconds: float) -> None:
    size = 2 * round(seconds * RATE)
    format_fields = (b"fmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16)
    header = struct.pack("<4sI4s4sIHHIIHH4sI", b"RIFF", 36 + size, b"WAVE", *format_fields, b"data", size)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.truncate(file.write(header * (path.suffix == ".wav")) + size)


def sentence(seconds: float, rng: Generator) -> str:
    return "".join(WORDS[place] for place in rng.integers(len(WORDS), size=int(1.5 * seconds) + 1))


def iflytek(root: Path, times: float, rng: Generator) -> int:
    """Returns the number of items, as do the others. `times` multiplies each speaker's."""
    count = 0
    for dialect in ROUND_TWO:
        for split, speakers, files in (("train", range(1, 31), 200), ("dev", range(31, 36), 100)):
            lines = ["#!MLF!#"]
            for speaker, number in ((s, n) for s in speakers for n in range(round(files * times))):
                utt, seconds = f"{dialect}_{split}_speaker{speaker:02}_{number:03}", rng.uniform(1, 6)
                length = ("long" if seconds > 3 else "short") * (split == "dev")
                silence(root / dialect / split / f"speaker{speaker:02}" / length / f"{utt}.pcm", seconds)
                lines += [f'"*/{utt}.lab"', *(f"p{phone}" for phone in rng.integers(60, size=int(8 * seconds))), "."]
                count += 1
            write_lines(root / dialect / f"{dialect}.{split}.mlf", lines)
    return count


def ramc(root: Path, times: float, rng: Generator) -> int:
    """`times` multiplies the recordings, each of 570 segments and half an hour."""
    count = 0
    for split, recordings in RECORDINGS.items():
        names = [f"CTS-{split}-{number}" for number in range(max(round(recordings * times), 1))]
        for name in names:
            lines, end = [], 0.0
            for _ in range(570):
                start = end + rng.uniform(0, 1)
                end, speaker = start + rng.uniform(0.3, 5.2), 2 * (count // 570) + rng.integers(2) + 1
                lines.append(f"[{start:.3f},{end:.3f}]\tG{speaker:08}\t女,普通话\t{sentence(end - start, rng)}。")
                count += 1
            write_lines(root / RELEASE / "TXT" / f"{name}.txt", lines)
            silence(root / RELEASE / "WAV" / f"{name}.wav", end + 1)
        write_lines(root / PARTITION / f"{split}.tsv", (f"{name}.wav" for name in names))
    return count


def as70(root: Path, times: float, rng: Generator) -> int:
    """`times` multiplies each speaker's lines."""
    count, listed = 0, read_speaker_split("challenge")
    for speaker, (_, split) in listed.items():
        end, sharing = 0.0, sum(each.split == split for each in listed.values())
        for kind, name in (("A", f"D{speaker}_A"), ("B", f"D{speaker}_B"), ("P", f"P{speaker}")):
            lines, (total, hours, _) = [], PUBLISHED[split][kind]
            for _ in range(max(round(total * times / sharing), 1)):
                start, end = end, end + rng.uniform(0.4, 1.6) * 3600 * hours / total
                stutter = ("", "", "我/p", "我/b", "我/r", "我[我]", "呃/i")[rng.integers(7)]
                lines.append(f"{start:.3f}\t{end:.3f}\t{stutter}{sentence(end - start, rng)}。")
            write_lines(root / "Annotation" / speaker / f"{name}.txt", lines)
            count += len(lines)
        silence(root / "Audio" / f"{speaker}.wav", end + 1)
    return count


def generate(corpus: str, root: Path, times: float) -> int:
    return {"iflytek": iflytek, "ramc": ramc, "as70": as70}[corpus](root, times, np.random.default_rng(0))
