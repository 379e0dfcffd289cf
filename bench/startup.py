"""How long `leitai score` takes on a test set of the challenge's size, beside merely importing torch.

Usage: . ./path.sh; python3 bench/startup.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 7
FILES = 5000


def median_seconds(command: list[str]) -> float:
    seconds = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        answers = Path(folder, "result.txt")
        answers.write_text("".join(f"{index}.pcm\tdialect{index % 10}\n" for index in range(FILES)))
        score = median_seconds(["leitai", "score", "accuracy", str(answers), str(answers)])
    torch = median_seconds([sys.executable, "-c", "import torch"])
    print(f"leitai score accuracy, {FILES} files: {score:.2f} s; importing torch: {torch:.2f} s ({torch / score:.1f}x)")


if __name__ == "__main__":
    main()
