"""A set of recordings' diarization scores. Rates are percentages, and None where there is nothing to score."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from leitai.metrics.cder import TurnCounts, count_turns
from leitai.metrics.der import ErrorSeconds, ScoredRecording
from leitai.metrics.timeline import Segment, Span


class _Errors(NamedTuple):
    turns: TurnCounts
    seconds: ErrorSeconds
    jaccard: list[float]


def diarization_scores(
    references: Mapping[str, Sequence[Segment]],
    hypotheses: Mapping[str, Sequence[Segment]],
    regions: Mapping[str, Sequence[Span]] | None = None,
    collar: float = 0.0,
    ignore_overlap: bool = False,
) -> dict[str, Any]:
    """A recording without a hypothesis is all missed. CDER knows no regions, no collar and no ignored overlap."""
    errors = {}
    for name, reference in references.items():
        hypothesis = hypotheses.get(name, [])
        recording = ScoredRecording(reference, hypothesis, regions[name] if regions else None)
        errors[name] = _Errors(
            count_turns(reference, hypothesis),
            recording.error_seconds(collar, ignore_overlap),
            recording.jaccard_errors(),
        )
    return {
        **_summary(list(errors.values())),
        "collar": collar,
        "ignore_overlap": ignore_overlap,
        "n": len(references),
        "missing": sum(name not in hypotheses for name in references),
        "recordings": {name: _summary([each]) for name, each in errors.items()},
    }


def _summary(errors: list[_Errors]) -> dict[str, Any]:
    """CDER is a mean over recordings, JER a mean over speakers, and DER pools the time."""
    turns = TurnCounts(*map(sum, zip(*(each.turns for each in errors), strict=True)))
    seconds = ErrorSeconds(*map(sum, zip(*(each.seconds for each in errors), strict=True)))
    with_turns = [each.turns for each in errors if each.turns.reference_turns]
    wrong = seconds.miss + seconds.false_alarm + seconds.confusion
    return {
        "cder": _mean_percentage([each.errors / each.reference_turns for each in with_turns]),
        "cder_strict": _mean_percentage([each.strict_errors / each.reference_turns for each in with_turns]),
        "der": 100 * wrong / seconds.scored if seconds.scored else None,
        "jer": _mean_percentage([error for each in errors for error in each.jaccard]),
        **turns._asdict(),
        "seconds": seconds._asdict(),
    }


def _mean_percentage(shares: list[float]) -> float | None:
    return 100 * (sum(shares) / len(shares)) if shares else None
