"""Lists that hold the paths of the machine that made them."""

from pathlib import Path, PurePosixPath

from leitai.data.splits import split_of_folder


def listed_file(listing: Path, cell: str) -> Path:
    """The path as it stands or, failing that, its longest tail that exists beside the list. A tail keeps a folder."""
    path, own_split = PurePosixPath(cell.replace("\\", "/")), split_of_folder(listing.parent.name)
    for first in range(len(path.parts) - 1):
        # Every set has the same names, so the tail of a test file would also be found in a train folder.
        if first and own_split and split_of_folder(path.parts[first - 1]) not in (None, own_split):
            break
        if (tail := listing.parent.joinpath(*path.parts[first:])).is_file():
            return tail
    return listing.parent / path
