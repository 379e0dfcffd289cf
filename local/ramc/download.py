"""Stage 0: fetch RAMC, check the archive, and unpack it."""

import hashlib
import http.client
import tarfile
import zlib
from pathlib import Path

from lhotse.utils import resumable_download

from leitai.arguments import Parser
from leitai.errors import UserError, run_main
from local.ramc import layout

ARCHIVE = "MagicData-RAMC.tar.gz"
OPENSLR_URL = f"https://www.openslr.org/resources/123/{ARCHIVE}"
MOST_GIGABYTES = 100
# OpenSLR publishes no checksum. This is one user's, so a mismatch is only a warning.
KNOWN_SHA256 = "65d2ff24cc3cd1312d70a008387abea81fd24aa82ac52b18cd1f8630107dc3e5"


def fetch(source: str, folder: Path) -> None:
    """A download stays beside the folder, so that an interrupted one goes on where it stopped."""
    print("MagicData-RAMC is licensed CC BY-NC-ND 4.0: no commercial use, and no passing on of changed copies.")
    archive = Path(source)
    if "://" in source:
        archive = folder.parent / ARCHIVE
        try:
            resumable_download(source, filename=archive)
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise UserError(f"{source} could not be fetched ({error}). Run again, or give a --download-url.") from None
    with archive.open("rb") as file:
        if (digest := hashlib.file_digest(file, "sha256").hexdigest()) != KNOWN_SHA256:
            print(f"warning: the archive's sha256 is {digest}, not the known one. Compare stage 1's counts.")
    try:
        with tarfile.open(archive) as contents:
            if odd := next((member for member in contents if not _is_plain(member)), None):
                raise UserError(f"{archive} holds '{odd.name}', a link or a path outside it, so it is not RAMC")
            if sum(member.size for member in contents) > MOST_GIGABYTES * 10**9:
                raise UserError(f"{archive} would unpack to more than {MOST_GIGABYTES} GB, so it is not RAMC")
            contents.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
            contents.extractall(folder)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise UserError(f"{archive} is incomplete or damaged ({error}). Run again; if that fails, delete it.") from None
    if not layout.matches(folder):
        raise UserError(f"{archive} holds no {layout.RELEASE}, so it is not RAMC. Delete it, and check --download-url.")
    print(f"{archive} is unpacked and may be deleted")


def _is_plain(member: tarfile.TarInfo) -> bool:
    return (member.isfile() or member.isdir()) and not {"/", ".."} & set(Path(member.name).parts)


def main() -> None:
    parser = Parser(__doc__)
    parser.add_argument("--source", default="", help="a mirror's URL, or the archive's path")
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    fetch(options.source or OPENSLR_URL, options.folder)


if __name__ == "__main__":
    run_main(main)
