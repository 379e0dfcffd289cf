"""Noticing that two speakers' names change places for a long stretch, which no tuning can mend."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from leitai.metrics.timeline import Pieces, Segment, Span, by_speaker

# Either way round has to fit this well, for this much speech of each of the two.
SHORTEST_SECONDS = 30.0
LEAST_SHARE = 0.85


def swap_warnings(references: Mapping[str, Sequence[Segment]], found: Mapping[str, Sequence[Segment]]) -> Iterator[str]:
    for name, reference in references.items():
        if span := swapped_span(reference, found.get(name, [])):
            yield (
                f"in {name}, the two speakers change places from {span[0]:.0f} to {span[1]:.0f} s. "
                "The reference's names may be swapped there: listen to it."
            )


def swapped_span(reference: Sequence[Segment], hypothesis: Sequence[Segment]) -> Span | None:
    """For a reference of two speakers, against the hypothesis's two main ones."""
    true = list(by_speaker(reference).values())
    found = sorted(by_speaker(hypothesis).values(), key=lambda spans: -np.diff(spans).sum())[:2]
    if len(true) != 2 or len(found) != 2:
        return None
    pieces = Pieces([*true, *found])
    true_side, found_side = (np.subtract(*pieces.activity(side), dtype=float) for side in (true, found))
    agreement = true_side * found_side * pieces.lengths
    totals = np.append(0, agreement.cumsum())
    swaps = []
    for signed in (totals, -totals):
        last = int((np.maximum.accumulate(signed) - signed).argmax())
        first = int(signed[: last + 1].argmax())
        inside = (first <= np.arange(len(agreement))) & (np.arange(len(agreement)) < last)
        parts = [agreement[where & (true_side == speaker)] for where in (inside, ~inside) for speaker in (1, -1)]
        clear = all(abs(part.sum()) >= max((2 * LEAST_SHARE - 1) * abs(part).sum(), SHORTEST_SECONDS) for part in parts)
        if clear and parts[0].sum() * parts[1].sum() > 0 > parts[0].sum() * parts[2].sum():
            swaps.append((float(pieces.starts[first]), float(pieces.starts[last - 1] + pieces.lengths[last - 1])))
    return max(swaps, default=None)
