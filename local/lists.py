"""Lists that hold the paths of the machine that made them."""

from pathlib import Path, PurePosixPath


def listed_file(listing: Path, cell: str) -> Path:
    """The path as it stands or, failing that, its longest tail that exists beside the list. A tail keeps a folder."""
    path = PurePosixPath(cell.replace("\\", "/"))
    tails = (listing.parent.joinpath(*path.parts[first:]) for first in range(len(path.parts) - 1))
    return next(filter(Path.is_file, tails), listing.parent / path)
