"""Stage 4: choosing the precision, the searches' weights and the default search, on dev."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from leitai.data.manifests import cuts_with_audio, read_cuts
from leitai.metrics.cer import align, tokens
from leitai.recognition.ctc import greedy
from leitai.recognition.network import Encoded
from leitai.recognition.recognizer import Ranked, Recognizer, combined
from leitai.recognition.settings import Search, SearchConfig, Weights
from leitai.recognition.stages.transcripts import read_transcripts
from leitai.recognition.text import joined
from leitai.runtime.frontend import resample

MOST_UTTERANCES = 400
# In points of CER. int8 is kept unless it costs more, and is wrong more often than a few errors' luck explains.
INT8_ALLOWANCE, LUCKY_ERRORS = 0.3, 3


def dev_speech(recognizer: Recognizer, manifests: Path) -> Iterator[tuple[list[str], np.ndarray]]:
    """An even sample of the dev utterances that are decoded in one piece: their tokens and samples."""
    texts = {t.utt: t.text for t in read_transcripts(manifests) if t.split == "dev" and t.references}
    cuts = [
        cut for cut in read_cuts(manifests, ["dev"]) if cut.id in texts and cut.duration <= recognizer.longest_seconds
    ]
    frontend = recognizer.frontend
    for cut, audio in cuts_with_audio(cuts[:: len(cuts) // MOST_UTTERANCES + 1]):
        yield tokens(texts[cut.id]), resample(frontend.one_channel(audio), cut.sampling_rate, frontend.sample_rate)


class Tuner:
    def __init__(self, recognizer: Recognizer, config: SearchConfig) -> None:
        self.recognizer, self.config = recognizer, config
        self.dev: list[tuple[list[str], Encoded]] = []

    def tune(self, speech: Iterable[tuple[list[str], np.ndarray]]) -> dict[str, Any]:
        """The card's `decoding`. Without dev speech, every setting takes its first value."""
        recognizer, config = self.recognizer, self.config
        recognizer.precision = self._choose_precision(list(speech))
        first = Weights(config.beam, config.ctc_weight[0], config.reverse_weight[0])
        with_lm = replace(first, lm_weight=config.lm_weight[0], length_bonus=config.length_bonus[0])
        modes = [mode for mode in ("transducer", "ctc_prefix_beam") if mode in recognizer.modes]
        weights, errors = {}, {}
        # The language model comes first, and so wins a tie.
        for search in (Search(mode, lm) for lm in (True, False)[not recognizer.has_language_model :] for mode in modes):
            chosen = self._language_weights(search, with_lm) if search.lm else first
            ranked = self._ranked(search, chosen)
            if search.mode == "ctc_prefix_beam" and "attention_rescoring" in recognizer.modes:
                rescoring = replace(search, mode="attention_rescoring")
                chosen, errors[rescoring] = self._rescoring_weights(rescoring, ranked, chosen)
            weights[search.kind], errors[search] = chosen, self._errors(each[0][0] for each in ranked)
        best = min(errors, key=errors.__getitem__) if config.default is None else Search.parse(config.default)
        recognizer.check(best)
        settings = ", ".join(f"{name} {value:g}" for name, value in asdict(weights[best.kind]).items())
        if self.dev:
            print(
                f"on {len(self.dev)} dev utterances: " + ", ".join(f"{s} {self._cer(n):.2f}" for s, n in errors.items())
            )
        print(f"the default search is {best}, in {recognizer.precision}, with {settings}")
        return {
            "search": str(best),
            "precision": recognizer.precision,
            "weights": {kind: asdict(chosen) for kind, chosen in weights.items()},
            "longest_seconds": recognizer.longest_seconds,
            "tuned_on": len(self.dev),
        }

    def _choose_precision(self, speech: list[tuple[list[str], np.ndarray]]) -> str:
        if not speech:  # int8 is not taken on trust
            return self.recognizer.precision
        exact, quantized = self._listen(speech, "fp32"), self._listen(speech, "int8")
        print(f"ctc_greedy on dev: {self._cer(exact):.2f} in fp32, {self._cer(quantized):.2f} in int8")
        if quantized - exact <= LUCKY_ERRORS or self._cer(quantized - exact) <= INT8_ALLOWANCE:
            return "int8"
        self._listen(speech, "fp32")
        return "fp32"

    def _listen(self, speech: list[tuple[list[str], np.ndarray]], precision: str) -> int:
        """Encode dev, and count the greedy search's errors."""
        self.dev.clear()
        search = Search("ctc_greedy", precision=precision)
        self.dev += (
            (said, encoded) for said, samples in speech if (encoded := self.recognizer.encode(samples, search))
        )
        return self._errors(greedy(encoded.log_probs) for _, encoded in self.dev)

    def _language_weights(self, search: Search, weights: Weights) -> Weights:
        def errors(tried: Weights) -> int:
            return self._errors(each[0][0] for each in self._ranked(search, tried))

        return _descend(
            weights, {"lm_weight": self.config.lm_weight, "length_bonus": self.config.length_bonus}, errors
        )[0]

    def _rescoring_weights(self, search: Search, ranked: list[Ranked], weights: Weights) -> tuple[Weights, int]:
        pairs = zip(ranked, self.dev, strict=True)
        scored = [(each, self.recognizer.decoder_scores(each, encoded.frames, search)) for each, (_, encoded) in pairs]

        def errors(tried: Weights) -> int:
            return self._errors(each[int(combined(each, scores, tried).argmax())][0] for each, scores in scored)

        return _descend(
            weights, {"ctc_weight": self.config.ctc_weight, "reverse_weight": self.config.reverse_weight}, errors
        )

    def _ranked(self, search: Search, weights: Weights) -> list[Ranked]:
        return [self.recognizer.ranked(encoded, search, weights) for _, encoded in self.dev]

    def _errors(self, answers: Iterable[Sequence[int]]) -> int:
        texts = (joined(word for word, _ in self.recognizer.units.words(units)) for units in answers)
        return sum(
            a != b for (said, _), text in zip(self.dev, texts, strict=True) for a, b in align(said, tokens(text))
        )

    def _cer(self, errors: int) -> float:
        return 100 * errors / max(sum(len(said) for said, _ in self.dev), 1)


def _descend(best: Weights, choices: dict[str, Sequence[Any]], errors: Callable[[Weights], int]) -> tuple[Weights, int]:
    """Try one setting's values at a time, until none helps."""
    tried, before = {best: errors(best)}, None
    while best != before:
        before = best
        for name, values in choices.items():
            tried |= {each: errors(each) for value in values if (each := replace(best, **{name: value})) not in tried}
            best = min(tried, key=tried.__getitem__)
    return best, tried[best]
