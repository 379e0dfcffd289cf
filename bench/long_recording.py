"""The memory and time that `leitai apply` takes on one very long recording.

Usage: . ./path.sh; python3 bench/long_recording.py MODEL AUDIO... [--hours 5]

The recording is the given 16 kHz files, repeated with fresh noise so that no two windows are equal.
"""

import itertools
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from bench.processes import measure
from leitai.arguments import Parser

SAMPLE_RATE = 16000
NOISE_DB = -30


def write_recording(path: Path, files: list[Path], hours: float) -> None:
    rng = np.random.default_rng(0)
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1) as recording:
        for file in itertools.cycle(files):
            samples = soundfile.read(file)[0][rng.integers(SAMPLE_RATE // 10) :]
            recording.write(samples + rng.normal(0, samples.std() * 10 ** (NOISE_DB / 20), len(samples)))
            if recording.frames >= hours * 3600 * SAMPLE_RATE:
                return


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--hours", type=float, default=5)
    parser.add_argument("model", type=Path)
    parser.add_argument("audio", type=Path, nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_recording(Path(folder, "long.wav"), options.audio, options.hours)
        command = [sys.executable, "-m", "leitai", "apply", options.model, Path(folder, "long.wav")]
        cost = measure([*command, "--json", "--out", Path(folder, "out")])
    counts = [f"{len(found)} {name}" for name, found in json.loads(cost.output).items() if isinstance(found, list)]
    print(f"{options.hours:g} hours: {cost.cpu_seconds:.0f} CPU seconds, {cost.megabytes:.0f} MB at the peak;", *counts)


if __name__ == "__main__":
    main()
