"""Restorers against RNNoise and GTCRN, all frame by frame on one thread, in one run.

Usage: . ./path.sh; OMP_NUM_THREADS=1 python3 bench/restoration_speed.py --gtcrn ONNX --rnnoise LIBRARY AUDIO MODEL...
"""

import time
from functools import partial
from pathlib import Path

import numpy as np

from bench.restoration_peers import Enhancer, gtcrn, peers_parser, rnnoise
from leitai.audio import AudioSource, read_audio
from leitai.errors import run_main
from leitai.restoration.measuring import frame_times_ms
from leitai.runtime.framing import HOP, SAMPLE_RATE
from leitai.runtime.frontend import resample
from leitai.runtime.restorer import Restorer

SECONDS = 10


def streamed(restorer: Restorer, size: int, samples: np.ndarray) -> np.ndarray:
    blocks = np.split(samples[None], range(size, len(samples), size), axis=1)
    return np.concatenate(list(restorer.restore(blocks, SAMPLE_RATE, 1)), axis=1)[0]


def main() -> None:
    parser = peers_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("audio", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    options = parser.parse_args()
    audio, rate = read_audio(AudioSource(str(options.audio)))
    samples = np.resize(resample(audio[0], rate, SAMPLE_RATE), SECONDS * SAMPLE_RATE)
    paths: dict[str, Enhancer] = {"RNNoise": rnnoise(options.rnnoise), "GTCRN": gtcrn(options.gtcrn)}
    slowest = {}
    for restorer in map(Restorer, options.models):
        name = f"leitai, {restorer.card['parameters']:,} parameters"
        paths |= {name: partial(streamed, restorer, HOP), f"{name}, whole": partial(streamed, restorer, len(samples))}
        slowest[name] = f"{np.percentile(frame_times_ms(restorer, samples), 99):.2f}"
    seconds: dict[str, list[float]] = {name: [] for name in paths}
    for _ in range(options.rounds):
        for name, enhance in paths.items():
            started = time.process_time()
            enhance(samples)
            seconds[name].append((time.process_time() - started) / SECONDS)
    print("| System | CPU seconds a second | As fast as RNNoise | A frame's 99th percentile, ms |\n|---|---|---|---|")
    for name, own in seconds.items():
        ratio = np.median(seconds["RNNoise"]) / np.median(own)
        print(f"| {name} | {np.median(own):.3f} | {ratio:.1f} | {slowest.get(name, '')} |")


if __name__ == "__main__":
    run_main(main)
