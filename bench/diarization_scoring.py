"""`leitai score cder` against the two official tools, on made-up RTTMs of the size of RAMC's test set.

Usage: . ./path.sh; python3 bench/diarization_scoring.py --cder DIR --dscore DIR --python THEIR_PYTHON
"""

import json
import tempfile
from pathlib import Path

import numpy as np

from bench.processes import median_cost
from leitai.arguments import Parser
from leitai.data.rttm import write_rttm
from leitai.metrics.timeline import Segment

RECORDINGS, SEGMENTS = 43, 535
ROUNDS = 3


def dialogue(rng: np.random.Generator) -> tuple[list[Segment], list[Segment]]:
    """A reference, and a hypothesis that shifts its boundaries, misses 15% of it and confuses 5%."""
    seconds, gaps = 0.15 + rng.gamma(1.4, 1.8, SEGMENTS), rng.exponential(0.55, SEGMENTS)
    ends, speakers = (seconds + gaps).cumsum() + 1, (rng.random(SEGMENTS) < 0.45).cumsum() % 2
    spans = np.column_stack([ends - seconds, ends])
    shifted, confused = spans + rng.uniform(-0.07, 0.07, spans.shape), speakers ^ (rng.random(SEGMENTS) < 0.05)
    reference, hypothesis = (
        [(round(start, 3), round(end, 3), str(name)) for (start, end), name in zip(times.tolist(), names, strict=True)]
        for times, names in ((spans, speakers), (shifted, confused))
    )
    return reference, [segment for segment in hypothesis if rng.random() > 0.15]


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--cder", type=Path, required=True, help="a checkout of SpeechClub/CDER_Metric")
    parser.add_argument("--dscore", type=Path, required=True, help="a checkout of nryant/dscore")
    parser.add_argument("--python", default="python3", help="an interpreter that has their dependencies")
    options = parser.parse_args()

    dialogues = {f"call{index}": dialogue(np.random.default_rng(index)) for index in range(RECORDINGS)}
    with tempfile.TemporaryDirectory() as folder:
        ref, hyp = Path(folder, "ref.rttm"), Path(folder, "hyp.rttm")
        for side, path in enumerate((ref, hyp)):
            write_rttm(path, {name: sides[side] for name, sides in dialogues.items()})
        files: list[str | Path] = ["-r", ref, "-s", hyp]
        cder = median_cost([options.python, options.cder / "score.py", *files], ROUNDS)
        dscore = median_cost([options.python, options.dscore / "score.py", "--collar", "0.25", *files], ROUNDS)
        ours = median_cost(["leitai", "score", "cder", ref, hyp, "--collar", "0.25", "--json"], ROUNDS)

    found, (der, jer) = json.loads(ours.output), dscore.output.splitlines()[-1].split()[3:5]
    print("| Tool | CDER | DER | JER | CPU seconds |\n|---|---|---|---|---|")
    print(f"| CDER_Metric | {100 * float(cder.output.split()[-1]):.1f} | | | {cder.cpu_seconds:.2f} |")
    print(f"| dscore | | {der} | {jer} | {dscore.cpu_seconds:.2f} |")
    print(f"| leitai | {found['cder']:.1f} | {found['der']:.2f} | {found['jer']:.2f} | {ours.cpu_seconds:.2f} |")
    print(f"\nleitai is {(cder.cpu_seconds + dscore.cpu_seconds) / ours.cpu_seconds:.1f} times as fast as the two.")


if __name__ == "__main__":
    main()
