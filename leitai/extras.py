"""Optional packages."""

from types import ModuleType

from leitai.errors import UserError


def transformers(needed_for: str) -> ModuleType:
    try:
        import transformers as library
    except ModuleNotFoundError:
        raise UserError(f"{needed_for} needs transformers. Run: bash utils/setup.sh --extra transformers") from None
    library.logging.set_verbosity_error()
    library.logging.disable_progress_bar()
    return library
