"""Recognition of audio that is still arriving."""

from dataclasses import replace

import numpy as np

from leitai.errors import UserError
from leitai.recognition.network import Encoded
from leitai.recognition.recognizer import Recognizer
from leitai.recognition.settings import CTC_BEAM_MODES, Search
from leitai.recognition.streaming import StreamingEncoder, concatenated
from leitai.recognition.text import joined
from leitai.recognition.timing import timed_words
from leitai.recognition.transcript import Word, text_of

DEFAULT_CHUNK = 16
# An utterance ends at a pause once it has this share of the model's longest, and at the latest at twice the longest.
READY_SHARE, LATEST_SHARE = 0.5, 2.0
PAUSE_FRAMES = 12


class LiveRecognizer:
    """A long stream is a row of utterances, each with fresh caches, so time and memory a chunk stay bounded."""

    def __init__(self, recognizer: Recognizer, search: str | None = None) -> None:
        chosen = Search.parse(search) if search else recognizer.search
        if chosen.mode not in CTC_BEAM_MODES:
            raise UserError(f"a live search is one of {', '.join(CTC_BEAM_MODES)}, not {chosen.mode}")
        self.recognizer, self.search = recognizer, replace(chosen, chunk=chosen.chunk or DEFAULT_CHUNK)
        recognizer.check(self.search)
        network = recognizer.network(self.search.precision or recognizer.precision)
        self.encoder = StreamingEncoder(network, recognizer.frontend, self.search.chunk, self.search.left_chunks)
        self.words: list[Word] = []
        self.start, self.silent_frames = 0.0, 0
        self._begin()

    def accept(self, samples: np.ndarray) -> str:
        """Take (time,) or (time, channels) at the model's rate. Returns the text so far, whose end may still change."""
        if samples.dtype.kind == "i":
            samples = samples / -float(np.iinfo(samples.dtype).min)
        self._take(self.recognizer.frontend.one_channel(np.atleast_2d(samples.T)), last=False)
        units = self.beam.hypotheses()[0][0]
        return joined([text_of(self.words), *(word for word, _ in self.recognizer.units.words(units))])

    def finish(self) -> list[Word]:
        self._take(np.zeros(0, np.float32), last=True)
        self._end_utterance()
        return self.words

    def _begin(self) -> None:
        self.chunks: list[Encoded] = []
        self.beam = self.recognizer.prefix_beam(self.search, self.recognizer.weights_of(self.search))
        self.encoder.forget()

    def _take(self, samples: np.ndarray, last: bool) -> None:
        for chunk in self.encoder.accept(samples, last):
            self.chunks.append(chunk)
            self.beam.advance(chunk.log_probs)
            share = self.encoder.offset * self.recognizer.frame_seconds / self.recognizer.longest_seconds
            self.silent_frames = _silent_frames(chunk.log_probs, self.silent_frames)
            if share >= (READY_SHARE if self.silent_frames >= PAUSE_FRAMES else LATEST_SHARE):
                self._end_utterance()

    def _end_utterance(self) -> None:
        recognizer = self.recognizer
        if encoded := concatenated(self.chunks):
            units = recognizer.rescored(self.beam.hypotheses(), encoded.frames, self.search)[0][0]
            self.words += timed_words(encoded.log_probs, units, recognizer.units, self.start, recognizer.frame_seconds)
            self.start += len(encoded.frames) * recognizer.frame_seconds
        self._begin()


def _silent_frames(log_probs: np.ndarray, before: int) -> int:
    spoken = np.flatnonzero(log_probs.argmax(axis=1))
    return len(log_probs) + (-1 - int(spoken[-1]) if len(spoken) else before)
