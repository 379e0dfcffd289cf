"""Long lists that stay on disk, so that a process's memory does not follow the size of its corpus."""

import copy
import hashlib
import json
import os
import pickle
import tempfile
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self, SupportsIndex, TypeVar, overload

import numpy as np

Item = TypeVar("Item")


class DiskList(Sequence[Item]):
    """The items lie in a nameless temporary file, which forked processes may read at the same time."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.spool = _Spool(items)
        self.places: range | np.ndarray = range(len(self.spool.edges) - 1)

    def __len__(self) -> int:
        return len(self.places)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Item | Self:
        return self._view(self.places[index]) if isinstance(index, slice) else self.spool.read(self.places[index])

    def __iter__(self) -> Iterator[Item]:
        return map(self.spool.read, self.places)

    def at(self, indexes: Sequence[int] | np.ndarray) -> Self:
        """These items, in this order. An index may be repeated."""
        wanted, places = np.asarray(indexes, np.int64), self.places
        return self._view(places.start + places.step * wanted if isinstance(places, range) else places[wanted])

    def where(self, wanted: Callable[[Item], object]) -> Self:
        return self.at(np.flatnonzero(np.fromiter(map(wanted, self), bool)))

    def repeated(self, times: Callable[[Item], int]) -> Self:
        return self.at(np.arange(len(self)).repeat(np.fromiter(map(times, self), np.int64)))

    def _view(self, places: range | np.ndarray) -> Self:
        view = copy.copy(self)
        view.places = places
        return view


class _Spool:
    def __init__(self, items: Iterable[object]) -> None:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - closed with the last list that reads it
        weakref.finalize(self, file.close)
        self.descriptor, self.edges = file.fileno(), array("q", [0])
        for item in items:
            self.edges.append(self.edges[-1] + file.write(pickle.dumps(item)))
        file.flush()

    def read(self, place: int) -> Any:
        first = self.edges[place]
        return pickle.loads(os.pread(self.descriptor, self.edges[place + 1] - first, first))


def streamed_digest(value: object, show: Callable[[object], str] = json.dumps) -> str:
    """The SHA-256 of `show(value)`, where an iterator stands for a list and is never held whole."""
    digest = hashlib.sha256()

    def add(part: object) -> None:
        if not isinstance(part, Iterator):
            return digest.update(show(part).encode())
        digest.update(b"[")
        for place, each in enumerate(part):
            digest.update(b", " * bool(place))
            add(each)
        digest.update(b"]")

    add(value)
    return digest.hexdigest()
