"""A detector's ONNX graph against the same weights in eager torch, on one thread, in one run.

Usage: . ./path.sh; OMP_NUM_THREADS=1 python3 bench/detection_speed.py MANIFESTS MODEL...
"""

import time
from pathlib import Path

import numpy as np
import torch

from leitai.arguments import Parser
from leitai.config import read_yaml, validated
from leitai.data.manifests import cuts_with_audio, read_cuts
from leitai.errors import run_main
from leitai.models.event_detector import DetectorConfig, EventDetector
from leitai.stutter.detector import Detector
from leitai.stutter.events import KINDS
from leitai.training.transfer import stored_weights


@torch.inference_mode()
def compare(folder: Path, manifests: Path, clips: int, rounds: int) -> str:
    detector = Detector(folder)
    config, frontend = validated(DetectorConfig, read_yaml(folder / "config.yaml")["model"], folder), detector.frontend
    eager = EventDetector(config, frontend.num_bins, len(KINDS)).eval()
    eager.load_state_dict(stored_weights(folder))
    heard = cuts_with_audio(read_cuts(manifests, ["dev"])[:clips])
    waveforms = [frontend.waveform(audio, cut.sampling_rate) for cut, audio in heard]
    features = list(map(detector.features, waveforms))
    paths = (
        lambda: [detector.session.run(None, {"features": each}) for each in features],
        lambda: [eager(torch.from_numpy(each)) for each in features],
        lambda: list(map(detector.features, waveforms)),
    )
    seconds = np.zeros((rounds, len(paths)))
    for turn, column in np.ndindex(rounds, len(paths)):
        started = time.process_time()
        paths[column]()
        seconds[turn, column] = time.process_time() - started
    onnx, torch_seconds, shared = np.median(seconds, axis=0) / (sum(map(len, waveforms)) / frontend.sample_rate / 3600)
    figures = (onnx, torch_seconds, torch_seconds / onnx, (torch_seconds + shared) / (onnx + shared))
    cells = [detector.card["description"], detector.card["precision"], *(f"{figure:.1f}" for figure in figures)]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--clips", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("manifests", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    options = parser.parse_args()
    torch.set_num_threads(1)
    print("| System | Precision | ONNX, CPU seconds an hour | Eager torch | Ratio | The same, with filterbanks |")
    print("|---|---|---|---|---|---|")
    for folder in options.models:
        print(compare(folder, options.manifests, options.clips, options.rounds))


if __name__ == "__main__":
    run_main(main)
