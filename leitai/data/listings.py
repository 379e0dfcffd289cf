"""A manifest folder's cuts, read one at a time and without lhotse."""

import gzip
import json
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from leitai.audio import DEFAULT_PCM_FORMAT, AudioSource
from leitai.data.summary import read_summary


class Listing(NamedTuple):
    """What a task needs of a cut."""

    utt: str
    speaker: str
    columns: dict[str, str]


class Place(NamedTuple):
    """Where a cut's audio is."""

    source: AudioSource
    start: float
    seconds: float
    channels: int | list[int]


def cut_rows(folder: Path, splits: Iterable[str] | None = None) -> Iterator[dict[str, Any]]:
    """Of those of the splits that exist; by default, of all."""
    present = read_summary(folder)["sets"]
    for split in (split for split in splits or present if split in present):
        with gzip.open(folder / f"cuts_{split}.jsonl.gz") as file:
            yield from map(json.loads, file)


def listings(folder: Path, split: str) -> Iterator[Listing]:
    """In the order of their ids."""
    for row in cut_rows(folder, [split]):
        supervision = row["supervisions"][0]
        yield Listing(row["id"], supervision.get("speaker", ""), supervision["custom"])


def places_of(folder: Path, split: str, utts: Collection[str]) -> dict[str, Place]:
    """An utterance whose audio was unusable has none."""
    places = {}
    for row in (row for row in cut_rows(folder, [split]) if row["id"] in utts):
        audio, pcm_format = row["recording"]["sources"][0], row.get("custom", {}).get("pcm_format", DEFAULT_PCM_FORMAT)
        source = AudioSource(audio["source"], audio["type"] == "command", pcm_format)
        places[row["id"]] = Place(source, row["start"], row["duration"], row["channel"])
    return places
