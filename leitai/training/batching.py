"""Which items share a batch. It follows from the seed and the epoch alone, so a resumed run can recompute it."""

from collections.abc import Iterable, Iterator

import numpy as np

# Lengths within this ratio count as equal, which leaves room to shuffle.
BUCKET_RATIO = 1.15
# Batch normalisation cannot train on one item.
FEWEST_ITEMS = 2


class BatchPlan:
    """Every epoch has the same number of batches, so schedules can count steps."""

    def __init__(self, seconds: Iterable[float], batch_seconds: float, batch_items: int | None = None) -> None:
        """A batch holds at most `batch_seconds`, padding included, or else `batch_items` items of any length."""
        self.lengths = lengths = np.fromiter(seconds, float)
        buckets = np.zeros(len(lengths)) if batch_items else np.ceil(np.log(lengths) / np.log(BUCKET_RATIO))
        self.buckets = buckets.astype(np.int16)
        longest_in = {bucket: lengths[self.buckets == bucket].max() for bucket in np.unique(self.buckets)}
        descending = np.sort(self.buckets)[::-1]
        self.edges = [0]
        while (first := self.edges[-1]) < len(lengths):
            size = batch_items or max(int(batch_seconds / longest_in[descending[first]]), FEWEST_ITEMS)
            self.edges.append(min(first + size, len(lengths)))
        # A small remainder would give noisy statistics and a full-sized update: even out the last two batches.
        if len(self.edges) > 2:
            start, middle, end = self.edges[-3:]
            if end - start < 2 * FEWEST_ITEMS:
                del self.edges[-2]
            else:
                self.edges[-2] = min(middle, (start + end) // 2)

    def __len__(self) -> int:
        return len(self.edges) - 1

    def batches(self, seed: int, epoch: int) -> Iterator[list[int]]:
        rng = np.random.default_rng([seed, epoch])
        order = np.lexsort((rng.random(len(self.buckets)), -self.buckets))
        return (order[self.edges[i] : self.edges[i + 1]].tolist() for i in rng.permutation(len(self)))
