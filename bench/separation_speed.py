"""Separators against each other, from samples to samples on one thread, in one run. The first is the yardstick.

Usage: . ./path.sh; OMP_NUM_THREADS=1 python3 bench/separation_speed.py TWO_CHANNEL_AUDIO MODEL...
"""

import time
from pathlib import Path

import numpy as np

from leitai.arguments import Parser
from leitai.audio import AudioSource, read_audio
from leitai.errors import run_main
from leitai.runtime.separator import Separator


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("audio", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    options = parser.parse_args()
    audio, rate = read_audio(AudioSource(str(options.audio)))
    separators = [Separator(model) for model in options.models]
    seconds = np.zeros((options.rounds, len(separators)))
    for row in seconds:
        for place, separator in enumerate(separators):
            started = time.process_time()
            separator(audio, rate)
            row[place] = (time.process_time() - started) * rate / audio.shape[1]
    print("| System | Parameters | CPU seconds a second | As fast as the first |\n|---|---|---|---|")
    medians = np.median(seconds, axis=0)
    for card, own in zip((separator.card for separator in separators), medians, strict=True):
        print(f"| {card['description']} | {card['parameters']:,} | {own:.3f} | {medians[0] / own:.1f} |")


if __name__ == "__main__":
    run_main(main)
