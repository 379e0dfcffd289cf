"""A trained model, called on a file or an array. Each class imports only its own task's code, without torch."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from leitai.audio import DEFAULT_PCM_FORMAT, AudioSource, check_limits, stream_audio
from leitai.errors import UserError
from leitai.recognition.transcript import Word, text_of
from leitai.runtime.card import model_folder, opening, task_of
from leitai.runtime.frontend import mono_blocks
from leitai.stutter.events import Event

Location = str | os.PathLike[str]
Audio = Location | np.ndarray
BLOCK_SAMPLES = 1 << 16
# Floats may pass full scale a little. Far past it, they are 16-bit values.
LOUDEST_FLOAT = 16


class Label(NamedTuple):
    label: str
    scores: dict[str, float]  # each label's posterior


class Turn(NamedTuple):
    start: float
    end: float
    speaker: str


class Transcript(NamedTuple):
    text: str
    words: list[Word]


class Sound(NamedTuple):
    samples: np.ndarray  # float32
    sample_rate: int


class Model:
    """`threads` compute each call. `pcm_format` is that of .pcm and .raw files."""

    TASK: ClassVar[str]

    def __init__(self, folder: Location, threads: int = 1, pcm_format: str = DEFAULT_PCM_FORMAT) -> None:
        self.folder, self.pcm_format = model_folder(Path(folder).expanduser()), pcm_format
        if (task := task_of(self.folder)) != self.TASK:
            raise UserError(f"{folder} is a model for {task}, and not for {self.TASK}")
        with opening(self.folder):
            self._open(threads)

    def _open(self, threads: int) -> None:
        raise NotImplementedError

    def _stream(self, audio: Audio, sample_rate: int | None) -> Iterator[tuple[np.ndarray, int]]:
        if not isinstance(audio, str | os.PathLike):
            return _array_blocks(np.asarray(audio), sample_rate)
        if sample_rate is not None:
            raise UserError("sample_rate is for an array. A file states its own, or has that of pcm_format.")
        return stream_audio(AudioSource(str(Path(audio).expanduser()), pcm_format=self.pcm_format))

    def _whole(self, audio: Audio, sample_rate: int | None) -> Sound:
        blocks, rates = zip(*self._stream(audio, sample_rate), strict=True)
        return Sound(np.concatenate(blocks, axis=1), rates[0])


class Classifier(Model):
    TASK = "classification"

    def _open(self, threads: int) -> None:
        from leitai.runtime import classifier

        self._engine = classifier.Classifier(self.folder, threads)
        self.labels = self._engine.labels

    def __call__(self, audio: Audio, sample_rate: int | None = None) -> Label:
        posteriors = np.exp(self._engine.log_posteriors(*self._whole(audio, sample_rate)))
        return Label(self.labels[posteriors.argmax()], dict(zip(self.labels, posteriors.tolist(), strict=True)))


class Diarizer(Model):
    TASK = "diarization"

    def _open(self, threads: int) -> None:
        from leitai.diarization import diarizer

        self._engine = diarizer.Diarizer(self.folder, threads)

    def __call__(
        self, audio: Audio, sample_rate: int | None = None, *, speakers: int | str | None = None, method: str = ""
    ) -> list[Turn]:
        """`speakers` is a count, a range such as "2-5", or "free". Both options default to the model's own."""
        from leitai.diarization.listening import listen_to
        from leitai.diarization.settings import SpeakerCount

        self._engine.check_method(method := method or self._engine.methods[0])
        count = None if speakers is None else SpeakerCount.parse(str(speakers))
        heard = listen_to(self._stream(audio, sample_rate), self._engine.frontends)
        return [Turn(*segment) for segment in self._engine.from_features(heard, [method], count)[method]]


class Recognizer(Model):
    TASK = "recognition"

    def _open(self, threads: int) -> None:
        from leitai.recognition import recognizer

        self._engine = recognizer.Recognizer(self.folder, threads)

    def use_hotwords(self, path: Location) -> None:
        """A file of phrases to favour, one a line."""
        self._engine.use_hotwords(Path(path))

    def __call__(self, audio: Audio, sample_rate: int | None = None, *, search: str = "default") -> Transcript:
        from leitai.recognition.settings import Search

        self._engine.check(chosen := self._engine.search if search == "default" else Search.parse(search))
        (words,) = self._engine.transcribe(
            mono_blocks(self._stream(audio, sample_rate), self._engine.frontend), [chosen]
        )
        return Transcript(text_of(words), words)


class Detector(Model):
    TASK = "stutter_detection"

    def _open(self, threads: int) -> None:
        from leitai.stutter import detector

        self._engine = detector.Detector(self.folder, threads)

    def __call__(self, audio: Audio, sample_rate: int | None = None) -> list[Event]:
        return self._engine.events(mono_blocks(self._stream(audio, sample_rate), self._engine.frontend))[0]


class Restorer(Model):
    TASK = "restoration"

    def _open(self, threads: int) -> None:
        from leitai.runtime import restorer

        self._engine = restorer.Restorer(self.folder, threads)

    def __call__(self, audio: Audio, sample_rate: int | None = None, *, strength: float = 1.0) -> Sound:
        """The samples have the array's shape. A file's are (time,) or (time, channels), as soundfile has them."""
        if not 0 <= strength <= 1:
            raise UserError(f"strength is {strength:g}. It runs from 0, which changes nothing, to 1.")
        given, rate = self._whole(audio, sample_rate)
        restored = self._engine(given, rate, strength)
        if isinstance(audio, np.ndarray) and audio.ndim == 2:
            return Sound(restored if audio.shape == restored.shape else restored.T, rate)
        return Sound(restored[0] if len(restored) == 1 else restored.T, rate)


class Separator(Model):
    TASK = "separation"

    def _open(self, threads: int) -> None:
        from leitai.runtime import separator

        self._engine = separator.Separator(self.folder, threads)

    def __call__(self, audio: Audio, sample_rate: int | None = None) -> Sound:
        """The samples are (sources, time)."""
        given, rate = self._whole(audio, sample_rate)
        return Sound(self._engine(given, rate), rate)


def load(
    folder: Location, threads: int = 1, pcm_format: str = DEFAULT_PCM_FORMAT
) -> Classifier | Diarizer | Recognizer | Detector | Restorer | Separator:
    """The class that suits a model folder, or an experiment's."""
    task = task_of(model_folder(Path(folder).expanduser()))
    for kind in (Classifier, Diarizer, Recognizer, Detector, Restorer, Separator):
        if task == kind.TASK:
            return kind(folder, threads, pcm_format)
    raise UserError(f"{folder} is one part of a model. Name the whole, exp/<tag>/model.")


def _array_blocks(array: np.ndarray, rate: int | None) -> Iterator[tuple[np.ndarray, int]]:
    """The longer axis is time."""
    if rate is None or rate != int(rate):
        raise UserError("an array needs its sample_rate, a whole number of Hz, as in model(samples, 16000)")
    if array.ndim not in (1, 2) or not array.size:
        raise UserError(f"the array's shape is {array.shape}. Give (time,), (time, channels) or (channels, time).")
    channels = np.atleast_2d(array.T if len(array) > array.shape[-1] else array)
    check_limits("the array", int(rate), len(channels), channels.shape[1] / max(rate, 1))
    if array.dtype.kind != "f" and array.dtype not in (np.int16, np.int32):
        raise UserError(f"the array holds {array.dtype}. Give floats within ±1, int16 or int32.")
    if array.dtype.kind == "f" and not max(array.max(), -array.min()) <= LOUDEST_FLOAT:
        raise UserError("the array's floats are not within ±1. If they are 16-bit values, divide them by 32768.")
    scale = np.float32(1 if array.dtype.kind == "f" else 2.0 ** (1 - 8 * array.itemsize))
    for first in range(0, channels.shape[1], BLOCK_SAMPLES):
        yield channels[:, first : first + BLOCK_SAMPLES].astype(np.float32, order="C") * scale, int(rate)
