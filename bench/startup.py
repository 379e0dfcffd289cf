"""How long `leitai score` takes, and each model's first result in Python, beside merely importing torch.

Usage: . ./path.sh; python3 bench/startup.py [AUDIO MODEL...]
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 7
FILES = 5000
FIRST_RESULT = "import sys, leitai; leitai.load(sys.argv[1])(sys.argv[2])"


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
    for model in sys.argv[2:]:
        first = median_seconds([sys.executable, "-c", FIRST_RESULT, model, sys.argv[1]])
        print(f"the first result of {model}: {first:.2f} s ({torch / first:.1f}x)")


if __name__ == "__main__":
    main()
