"""The full-size U2++ from audio to text on one thread: leitai, WeNet in eager torch, and sherpa-onnx.

Usage: . ./path.sh; OMP_NUM_THREADS=1 python3 bench/recognition_speed.py --wenet CHECKOUT MANIFESTS

All run the same random weights, with CTC set to emit as many characters a second as speech has, on dev utterances.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import sherpa_onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn

from bench.wenet_peer import UNITS, wenet_model, write_wenet_folder
from leitai.arguments import Parser
from leitai.data.extractors import extractor
from leitai.data.manifests import cuts_with_audio, read_cuts
from leitai.errors import run_main
from leitai.recognition import wenet
from leitai.recognition.live import LiveRecognizer
from leitai.recognition.recognizer import Recognizer
from leitai.recognition.settings import Search
from leitai.runtime.frontend import Frontend
from leitai.tasks.recognition.export import write_recognizer
from leitai.training.export import export_graph

FRONTEND = Frontend()
SPOKEN_SHARE, LOGIT_DEVIATION, CHUNK_SAMPLES = 0.3, 8, 10240


class UsualGraph(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.encoder, self.ctc = model.encoder, model.ctc

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        frames, mask = self.encoder(features, lengths, -1, -1)
        return self.ctc.log_softmax(frames), mask.sum(dim=(1, 2))


def features_of(samples: np.ndarray) -> tuple[Tensor, Tensor]:
    features = torch.from_numpy(extractor(FRONTEND)(samples))[None]
    return features, torch.tensor([features.shape[1]])


def emit_like_speech(model: Any, waveforms: list[np.ndarray]) -> None:
    frames = torch.cat([model.encoder(*features_of(samples), -1)[0][0] for samples in waveforms])
    layer = model.ctc.ctc_lo
    layer.weight *= LOGIT_DEVIATION / layer(frames - frames.mean(dim=0)).std()
    layer.weight[0] = 0
    layer.bias.copy_(-layer.weight @ frames.mean(dim=0))
    layer.bias[0] = layer(frames).amax(dim=1).quantile(1 - SPOKEN_SHARE)


def usual_sherpa(model: Any, folder: Path, units: Path) -> Any:
    """WeNet's own modules, exported, with every matrix product quantised."""
    axes = {"x": {0: "N", 1: "T"}, "x_lens": {0: "N"}, "log_probs": {0: "N", 1: "U"}, "log_probs_lens": {0: "N"}}
    export_graph(UsualGraph(model).eval(), (torch.zeros(1, 100, 80), torch.tensor([100])), axes, folder / "usual.onnx")
    graph = onnx.load(folder / "usual.onnx")
    onnx.helper.set_model_props(graph, {"model_type": "wenet_ctc", "vocab_size": str(UNITS), "subsampling_factor": "4"})
    quantize_dynamic(graph, folder / "usual.int8.onnx", ["MatMul"], weight_type=QuantType.QInt8)
    return sherpa_onnx.OfflineRecognizer.from_wenet_ctc(str(folder / "usual.int8.onnx"), str(units), num_threads=1)


def in_sherpa(recognizer: Any) -> Callable[[np.ndarray], object]:
    def run(samples: np.ndarray) -> object:
        stream = recognizer.create_stream()
        stream.accept_waveform(FRONTEND.sample_rate, samples)
        recognizer.decode_stream(stream)
        return stream.result.text

    return run


def chunk_milliseconds(recognizer: Recognizer, waveforms: list[np.ndarray]) -> list[float]:
    times = []
    for samples in waveforms:
        live = LiveRecognizer(recognizer, "ctc_prefix_beam+chunk16")
        live.accept(samples[:720])  # so that each later call completes a chunk
        for first in range(720, len(samples) - CHUNK_SAMPLES, CHUNK_SAMPLES):
            started = time.process_time()
            live.accept(samples[first : first + CHUNK_SAMPLES])
            times.append(1000 * (time.process_time() - started))
    return times


@torch.no_grad()
def compare(checkout: Path, waveforms: list[np.ndarray], folder: Path, rounds: int) -> None:
    theirs = wenet_model(checkout)
    emit_like_speech(theirs, waveforms)
    write_wenet_folder(theirs, folder / "wenet")
    card = {"task": "recognition", "decoding": {"precision": "int8"}}
    write_recognizer(*wenet.load(folder / "wenet"), list(map(FRONTEND.fbank, waveforms)), folder / "ours", card)
    ours, units = Recognizer(folder / "ours"), folder / "ours" / "tokens.txt"
    sherpa_on_ours = sherpa_onnx.OfflineRecognizer.from_wenet_ctc(str(folder / "ours" / "model.int8.onnx"), str(units))

    def in_leitai(search: str) -> Callable[[np.ndarray], object]:
        return lambda samples: ours.transcribe([samples], [Search.parse(search)])

    def in_wenet(mode: str) -> Callable[[np.ndarray], object]:
        return lambda samples: theirs.decode([mode], *features_of(samples), 10, ctc_weight=0.3, reverse_weight=0.5)

    paths = {
        "leitai, CTC greedy, int8": in_leitai("ctc_greedy"),
        "leitai, CTC greedy, fp32": in_leitai("ctc_greedy+fp32"),
        "sherpa-onnx on leitai's int8 export": in_sherpa(sherpa_on_ours),
        "sherpa-onnx on the usual int8 export": in_sherpa(usual_sherpa(theirs, folder, units)),
        "WeNet, CTC greedy, eager fp32": in_wenet("ctc_greedy_search"),
        "leitai, prefix beam, int8": in_leitai("ctc_prefix_beam"),
        "leitai, rescoring, int8": in_leitai("attention_rescoring"),
        "WeNet, rescoring, eager fp32": in_wenet("attention_rescoring"),
    }
    for path in paths.values():
        path(waveforms[0])  # opens its graphs
    seconds = np.zeros((rounds, len(waveforms), len(paths)))
    for turn, column, item in np.ndindex(rounds, len(paths), len(waveforms)):  # a busy moment hits one round
        started = time.process_time()
        list(paths.values())[column](waveforms[item])
        seconds[turn, item, column] = time.process_time() - started

    audio = sum(map(len, waveforms)) / FRONTEND.sample_rate
    costs = np.median(seconds, axis=0).sum(axis=0) / audio
    said = sum(len(ours.transcribe([samples], [Search("ctc_greedy")])[0]) for samples in waveforms)
    print(f"{len(waveforms)} utterances, {audio:.0f} s, {said / audio:.1f} characters a second; median of {rounds}\n")
    print("| Path | CPU seconds a second of audio | Against the first |\n|---|---|---|")
    for name, cost in zip(paths, costs, strict=True):
        print(f"| {name} | {cost:.4f} | {cost / costs[0]:.2f} |")
    print(f"\nThe prefix beam search in Python is {(costs[5] - costs[0]) / costs[6]:.0%} of leitai's rescoring.")
    middle, slow = np.percentile(chunk_milliseconds(ours, waveforms), [50, 95])
    print(f"A streamed chunk of 640 ms takes {middle:.1f} ms to its text, and {slow:.1f} ms at the 95th percentile.")


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--wenet", type=Path, required=True)
    parser.add_argument("--utterances", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("manifests", type=Path)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    cuts = read_cuts(options.manifests, ["dev"])[: options.utterances]
    waveforms = [FRONTEND.waveform(audio, cut.sampling_rate) for cut, audio in cuts_with_audio(cuts)]
    with tempfile.TemporaryDirectory() as folder:
        compare(options.wenet, waveforms, Path(folder), options.rounds)


if __name__ == "__main__":
    run_main(main)
