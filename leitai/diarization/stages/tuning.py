"""Choosing each method's settings on dev, one setting at a time."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from leitai.diarization.diarizer import fused
from leitai.diarization.recording import Recording
from leitai.diarization.settings import COSTLY, SETTINGS_OF, Settings, SpeakerCount
from leitai.diarization.stages.config import DiarizerConfig
from leitai.metrics.diarization import diarization_scores
from leitai.metrics.timeline import Segment

Recordings = Mapping[str, list[Segment]]
Rank = tuple[float, float]


def tune(
    recordings: dict[str, Recording], references: Recordings, config: DiarizerConfig, count: SpeakerCount, threads: int
) -> tuple[list[str], dict[str, dict[str, Any]]]:
    """The methods, the best on dev first, and their settings."""

    def decode(method: str, settings: Settings) -> Recordings:
        with ThreadPoolExecutor(threads) as pool:
            found = pool.map(lambda recording: recording.diarize(method, settings, count), recordings.values())
            return dict(zip(recordings, found, strict=True))

    def rank(hypotheses: Recordings) -> Rank:
        scores = diarization_scores(references, hypotheses)
        return scores[config.tune_on], scores["der"]  # DER settles what CDER cannot see

    start = Settings.model_validate({name: values[0] for name, values in config.settings.items()})
    tuned: dict[str, Settings] = {}
    answers: dict[str, Recordings] = {}
    for method in (method for method in SETTINGS_OF if method in config.methods):
        candidates = {name: config.settings[name] for name in SETTINGS_OF[method] if name in config.settings}
        tuned[method] = descend(
            tuned.get("vbx", start), candidates, config.rounds, lambda settings, m=method: rank(decode(m, settings))
        )
        answers[method] = decode(method, tuned[method])
        chosen = ", ".join(f"{name} {getattr(tuned[method], name):g}" for name, v in candidates.items() if len(v) > 1)
        print(f"{method}: dev {config.tune_on} {rank(answers[method])[0]:.2f} with {chosen or 'the given settings'}")
    if "fusion" in config.methods:
        answers["fusion"] = {name: fused([each[name] for each in answers.values()]) for name in recordings}
    methods = sorted(answers, key=lambda method: rank(answers[method]))
    return methods, {method: settings.model_dump() for method, settings in tuned.items()}


def descend(
    best: Settings, candidates: Mapping[str, tuple[float, ...]], rounds: int, rank: Callable[..., Rank]
) -> Settings:
    """Only the first round tries settings that need new embeddings. A tie keeps the value that it has."""
    rank = cache(rank)
    for number in range(rounds):
        for name, values in candidates.items():
            if len(values) > 1 and not (number and name in COSTLY):
                best = min([best, *(Settings(**{**best.model_dump(), name: value}) for value in values)], key=rank)
    return best
