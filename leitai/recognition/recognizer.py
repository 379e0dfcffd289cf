"""A recogniser's model folder, ours or WeNet's, and its searches."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from leitai.errors import UserError
from leitai.recognition.attention_search import attention_beam_search, decoder_scores
from leitai.recognition.ctc import greedy
from leitai.recognition.graph_search import K2Graph, KaldiGraph
from leitai.recognition.hotwords import HotWords, read_hotwords
from leitai.recognition.k2_backend import import_k2
from leitai.recognition.language_model import LanguageModel, WeightedLanguageModel
from leitai.recognition.network import FIELD, SUBSAMPLING, Encoded, Network, onnx_network
from leitai.recognition.ngram import LM_FILE, read_arpa
from leitai.recognition.pauses import pieces
from leitai.recognition.prefix_beam import PrefixBeam, Scorer
from leitai.recognition.settings import BEAM_MODES, CTC_BEAM_MODES, KINDS, MODES, Search, Weights
from leitai.recognition.streaming import StreamingEncoder, concatenated
from leitai.recognition.timing import aligned_words, timed_words
from leitai.recognition.transcript import Word
from leitai.recognition.transducer_search import transducer_search
from leitai.recognition.units import Units
from leitai.runtime.card import is_wenet_folder, model_folder, read_card
from leitai.runtime.frontend import Frontend

LONGEST_SECONDS = 20.0
Ranked = list[tuple[tuple[int, ...], float]]


class Recognizer:
    """Audio is decoded one piece at a time, without padding, so no text depends on what else is decoded."""

    def __init__(self, folder: Path | str, threads: int = 1) -> None:
        self.folder = folder = model_folder(Path(folder))
        self.hotwords: HotWords | None = None
        self.network: Callable[[str], Network]
        if is_wenet_folder(folder):
            self._open_wenet(threads)
        else:
            self.card = read_card(folder)
            if self.card["task"] != "recognition":
                raise UserError(f"{folder} is a model for {self.card['task']}, not a recogniser")
            self.frontend, self.units = Frontend(**self.card["frontend"]), Units.read(folder)
            self.network = cache(lambda precision: onnx_network(folder, precision or self.precision, threads))
        decoding = self.card.get("decoding", {})
        self.search = Search.parse(decoding.get("search", "attention_rescoring"))
        self.precision: str = decoding.get("precision", "fp32")
        self.longest_seconds: float = decoding.get("longest_seconds", LONGEST_SECONDS)
        self.weights = {kind: Weights(**decoding.get("weights", {}).get(kind, {})) for kind in KINDS}
        self._graph = cache(lambda kind, weights: kind(self.language_model, weights, len(self.units)))

    def _open_wenet(self, threads: int) -> None:
        import torch

        from leitai.recognition import graphs, wenet

        torch.set_num_threads(threads)
        model, about = wenet.load(self.folder)
        self.card = {"streams": about.streams, "decoders": list(model.decoders)}
        self.frontend, self.units, network = about.frontend, about.units, graphs.torch_network(model)
        self.network = lambda _: network

    @cached_property
    def language_model(self) -> LanguageModel:
        return LanguageModel(read_arpa(self.folder / LM_FILE), self.units)

    @property
    def has_language_model(self) -> bool:
        return (self.folder / LM_FILE).is_file()

    @property
    def frame_seconds(self) -> float:
        return SUBSAMPLING / self.frontend.frames_per_second

    def use_hotwords(self, path: Path | str, encoding: str = "utf-8") -> None:
        self.hotwords = read_hotwords(Path(path), self.units, encoding)

    @property
    def modes(self) -> list[str]:
        """The searches that the network has the parts for."""
        attending, transducer = bool(self.card["decoders"]), bool(self.card.get("model", {}).get("transducer"))
        possible = {"attention": attending, "attention_rescoring": attending, "transducer": transducer}
        return [mode for mode in MODES if possible.get(mode, True)]

    def check(self, search: Search) -> None:
        if search.mode not in self.modes:
            raise UserError(f"{self.folder} lacks the network for {search.mode}. Use one of {', '.join(self.modes)}.")
        if search.lm and not self.has_language_model:
            raise UserError(
                f"the search {search} needs a language model, and {self.folder} has none. A recipe's stage 4 adds one."
            )
        if search.chunk and not self.card["streams"]:
            raise UserError(f"the search {search} streams, and {self.folder} was not trained to. Leave +chunk out.")
        if search.precision == "int8" and is_wenet_folder(self.folder):
            raise UserError(f"{self.folder} has no int8 export. A recipe's --model makes one.")
        if self.hotwords and search.mode not in BEAM_MODES:
            raise UserError(f"the search {search} cannot favour hot words. Use {' or '.join(BEAM_MODES)}.")
        if search.k2:
            import_k2()

    def transcribe(self, blocks: Iterable[np.ndarray], searches: Sequence[Search]) -> list[list[Word]]:
        """Blocks of samples at the front end's rate -> each search's words. They share what work they can."""
        found: list[list[Word]] = [[] for _ in searches]
        for start, samples in pieces(blocks, self.frontend.sample_rate, self.longest_seconds):
            encodings: dict[Search, Encoded | None] = {}
            for search, words in zip(searches, found, strict=True):
                way = replace(search, mode="", lm=False, k2=False, precision=search.precision or self.precision)
                if way not in encodings:
                    encodings[way] = self.encode(samples, way)
                if encoded := encodings[way]:
                    units = self.best(encoded, search)
                    words += timed_words(encoded.log_probs, units, self.units, start, self.frame_seconds)
        return found

    def align(self, blocks: Iterable[np.ndarray], text: str) -> list[Word]:
        """The times of a known text."""
        parts = pieces(blocks, self.frontend.sample_rate, self.longest_seconds)
        heard = ((start, self.encode(samples, Search("ctc_greedy"))) for start, samples in parts)
        return aligned_words(((s, each.log_probs) for s, each in heard if each), text, self.units, self.frame_seconds)

    def encode(self, samples: np.ndarray, search: Search) -> Encoded | None:
        """None for digital silence, and for a clip too short to give a frame."""
        frontend, network = self.frontend, self.network(search.precision or self.precision)
        if len(samples) < frontend.frame_length + (FIELD - 1) * frontend.frame_shift or not np.ptp(samples):
            return None
        if not search.chunk:
            return network.encode(frontend.fbank(samples))
        encoder = StreamingEncoder(network, frontend, search.chunk, search.left_chunks)
        return concatenated(list(encoder.accept(samples, last=True)))

    def best(self, encoded: Encoded, search: Search) -> Sequence[int]:
        weights = self.weights_of(search)
        if search.mode in BEAM_MODES:
            return self.rescored(self.ranked(encoded, search, weights), encoded.frames, search)[0][0]
        if search.mode == "attention":
            network = self.network(search.precision or self.precision)
            return attention_beam_search(network, encoded.frames, self.units.edge, weights.beam)
        if search.mode == "graph":
            return self._graph(K2Graph if search.k2 else KaldiGraph, weights)(encoded.log_probs)
        return greedy(encoded.log_probs)

    def weights_of(self, search: Search) -> Weights:
        return self.weights[search.kind]

    def ranked(self, encoded: Encoded, search: Search, weights: Weights) -> Ranked:
        """A beam search's texts, before any rescoring."""
        if search.mode not in CTC_BEAM_MODES:
            network = self.network(search.precision or self.precision)
            return transducer_search(network, encoded.frames, weights.beam, self._scorers(search, weights))
        beam = self.prefix_beam(search, weights)
        beam.advance(encoded.log_probs)
        return beam.hypotheses()

    def prefix_beam(self, search: Search, weights: Weights) -> PrefixBeam:
        return PrefixBeam(weights.beam, self._scorers(search, weights))

    def _scorers(self, search: Search, weights: Weights) -> list[Scorer]:
        scorers: list[Scorer] = [self.hotwords] if self.hotwords else []
        if search.lm:
            scorers.append(WeightedLanguageModel(self.language_model, weights.lm_weight, weights.length_bonus))
        return scorers

    def decoder_scores(self, ranked: Ranked, frames: np.ndarray, search: Search) -> np.ndarray:
        """(2, hypotheses): left to right and right to left, or the first twice if the model has one decoder."""
        network, sequences = self.network(search.precision or self.precision), [units for units, _ in ranked]
        scores = [decoder_scores(network, side, frames, sequences, self.units.edge) for side in self.card["decoders"]]
        return np.stack([scores[0], scores[-1]])

    def rescored(self, ranked: Ranked, frames: np.ndarray, search: Search) -> Ranked:
        if search.mode != "attention_rescoring":
            return ranked
        weights, decoders = self.weights_of(search), self.decoder_scores(ranked, frames, search)
        totals = combined(ranked, decoders, weights)
        if self.hotwords:  # a boost counts in full, however little CTC does
            totals += max(1 - weights.ctc_weight, 0) * np.array([self.hotwords.total(units) for units, _ in ranked])
        return [(ranked[index][0], float(totals[index])) for index in np.argsort(-totals, kind="stable")]


def combined(ranked: Ranked, decoders: np.ndarray, weights: Weights) -> np.ndarray:
    first_pass = np.array([score for _, score in ranked])
    return np.asarray([1 - weights.reverse_weight, weights.reverse_weight] @ decoders + weights.ctc_weight * first_pass)
