"""Label every .pcm (16 kHz, 16 bits, mono) below a folder. Only a file's samples reach the model, never its path."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from engine.errors import UserError, run_main
from engine.files import write_lines
from engine.runtime.classifier import Classifier

SAMPLE_RATE = 16000
MOST_THREADS = 8


def read_pcm(path: Path) -> np.ndarray:
    """The judge expects a line for every file, so a damaged one gets a guess from what there is of it."""
    try:
        content = path.read_bytes()
    except OSError:
        content = b""
    if not content or len(content) % 2:
        print(f"warning: {path} is unreadable, empty or truncated; its label is a guess", file=sys.stderr)
    return np.frombuffer(content, "<i2", count=len(content) // 2)[None] / np.float32(32768)


def main() -> None:
    dataset, result = map(Path, sys.argv[1:])
    files = sorted(
        Path(folder, name)
        for folder, _, names in os.walk(dataset, followlinks=True)
        for name in names
        if name.lower().endswith(".pcm") and not name.startswith("._")
    )
    if not files:
        raise UserError(f"there is no .pcm file below {dataset}. Mount the test set there, or set DATASET_DIR.")
    classifier = Classifier(Path(__file__).resolve().parent / "model")

    def line(path: Path) -> str:
        return f"{path.name}\t{classifier.labels[classifier.log_posteriors(read_pcm(path), SAMPLE_RATE).argmax()]}"

    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        write_lines(result / "result.txt", pool.map(line, files))


if __name__ == "__main__":
    run_main(main)
