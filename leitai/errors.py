"""Errors that the user can mend. They are shown without a traceback."""

import difflib
import errno
import sys
from collections.abc import Callable, Iterable
from typing import NoReturn


class UserError(Exception):
    """Its message names the file, the line and the cure."""


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the closest of the choices."""
    match = difflib.get_close_matches(word, list(choices), n=1, cutoff=0)
    return f"The nearest is '{match[0]}'." if match else ""


def some_of(items: Iterable[str], most: int = 5) -> str:
    listed = list(items)
    return ", ".join(listed[:most]) + (f" and {len(listed) - most} more" if len(listed) > most else "")


def check_format(found: object, supported: int, what: object) -> None:
    if not isinstance(found, int):
        raise UserError(f"{what} states no format version, so leitai did not write it")
    if found > supported:
        raise UserError(f"{what} has format version {found}, and this leitai reads up to {supported}. Upgrade leitai.")


def run_main(main: Callable[[], int | None]) -> NoReturn:
    try:
        sys.exit(main())
    except BrokenPipeError:
        sys.exit(141)
    except (UserError, OSError) as error:
        full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        sys.exit(f"error: {error}" + ". Free some space, and the same command continues from here." * full)
    except KeyboardInterrupt:
        sys.exit(130)
