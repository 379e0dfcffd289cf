"""A folder of embeddings: `<split>.<job>.npz`, with an utterance, a speaker and a vector in each row."""

from pathlib import Path

import numpy as np

from leitai.errors import check_format

EMBEDDINGS_FORMAT_VERSION = 1


def write_embeddings(folder: Path, split: str, job: int, rows: list[tuple[str, str, np.ndarray]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if rows:
        utts, speakers, vectors = map(np.array, zip(*rows, strict=True))
        path = folder / f"{split}.{job}.npz"
        np.savez(path, format_version=EMBEDDINGS_FORMAT_VERSION, utts=utts, speakers=speakers, vectors=vectors)


def read_embeddings(folder: Path, split: str) -> tuple[np.ndarray, np.ndarray] | None:
    """The vectors and their speakers, in an order that does not depend on the number of jobs."""
    parts = [np.load(path) for path in sorted(folder.glob(f"{split}.*.npz"))]
    if not parts:
        return None
    check_format(int(parts[0]["format_version"]), EMBEDDINGS_FORMAT_VERSION, folder)
    utts, speakers, vectors = (np.concatenate([part[key] for part in parts]) for key in ("utts", "speakers", "vectors"))
    order = np.argsort(utts, kind="stable")
    return vectors[order].astype(np.float32), speakers[order]
