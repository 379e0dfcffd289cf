"""CPU decoding through ONNX against the same weights in eager torch, on one thread, in one run.

Usage: . ./path.sh; python3 bench/decode_speed.py MODEL MANIFESTS
"""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from leitai.arguments import Parser
from leitai.config import read_yaml, validated
from leitai.data.manifests import cuts_with_audio, label_of, read_cuts
from leitai.errors import UserError, run_main
from leitai.models.classifier import UtteranceClassifier
from leitai.runtime.classifier import Classifier
from leitai.runtime.frontend import normalized
from leitai.tasks.classification.network import NetworkConfig
from leitai.training.checkpoints import load_weights

BATCH_ITEMS = 16


def load_eager(folder: Path, classifier: Classifier) -> UtteranceClassifier:
    config = validated(NetworkConfig, read_yaml(folder / "config.yaml")["model"], folder)
    if config.front or config.whisper:
        raise UserError(f"{folder} hears the waveform, and this benchmark times networks on filterbanks")
    units = len(classifier.card["units"])
    model = UtteranceClassifier(config, classifier.frontend.num_bins, len(classifier.labels), units and units + 1)
    model.load_state_dict(load_weights(folder / "model.safetensors"))
    return model.eval()


@torch.inference_mode()
def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("manifests", type=Path)
    parser.add_argument("--split", default="dev")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    torch.set_num_threads(1)
    classifier = Classifier(options.model, threads=1)
    eager, frontend = load_eager(options.model, classifier), classifier.frontend
    # Sorted by length, so that torch's batches carry little padding.
    items = sorted(cuts_with_audio(read_cuts(options.manifests, [options.split])), key=lambda item: item[0].duration)
    waveforms = [frontend.waveform(audio, cut.sampling_rate) for cut, audio in items]
    labels = np.array([classifier.labels.index(label_of(cut)) for cut, _ in items])
    features = [frontend.fbank(waveform) for waveform in waveforms]

    def as_tensor(item: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(normalized(item, classifier.card["normalize"]))

    def eager_batch(batch: list[np.ndarray]) -> np.ndarray:
        padded = pad_sequence(list(map(as_tensor, batch)), batch_first=True)
        return np.asarray(eager(padded, torch.tensor(list(map(len, batch)))).numpy())

    paths: dict[str, Callable[[], list[np.ndarray]]] = {
        "onnxruntime": lambda: [
            classifier.logits(normalized(item, classifier.card["normalize"]))[None] for item in features
        ],
        "eager torch": lambda: [eager(as_tensor(item)[None]).numpy() for item in features],
        f"eager torch, batches of {BATCH_ITEMS}": lambda: [
            eager_batch(features[first : first + BATCH_ITEMS]) for first in range(0, len(features), BATCH_ITEMS)
        ],
    }
    timed = {**paths, "filterbanks": lambda: [frontend.fbank(waveform) for waveform in waveforms]}
    seconds: dict[str, list[float]] = {name: [] for name in timed}
    for _ in range(options.rounds):  # interleaved, so that a busy moment hits every path alike
        for name, path in timed.items():
            started = time.thread_time()
            path()
            seconds[name].append(time.thread_time() - started)

    median = {name: float(np.median(values)) for name, values in seconds.items()}
    hours, shared = sum(map(len, waveforms)) / frontend.sample_rate / 3600, median["filterbanks"]
    print(f"{classifier.card['description']}: {len(items)} utterances, median of {options.rounds} rounds\n")
    print("| Path | Accuracy | CPU seconds an hour of audio | Against ONNX | The same, with filterbanks |")
    print("|---|---|---|---|---|")
    for name, path in paths.items():
        accuracy = 100 * np.mean(np.concatenate(path()).argmax(axis=1) == labels)
        ratios = [(median[name] + extra) / (median["onnxruntime"] + extra) for extra in (0, shared)]
        print(f"| {name} | {accuracy:.2f} | {median[name] / hours:.2f} | {ratios[0]:.2f} | {ratios[1]:.2f} |")
    print(f"\nFilterbanks take {shared / hours:.2f} CPU seconds an hour on every path.")


if __name__ == "__main__":
    run_main(main)
