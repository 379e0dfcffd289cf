"""Optional packages."""

from types import ModuleType

from leitai.errors import UserError
from leitai.tree import install_command


def transformers(needed_for: str) -> ModuleType:
    try:
        import transformers as library
    except ModuleNotFoundError:
        raise UserError(f"{needed_for} needs transformers. Run: {install_command('transformers')}") from None
    library.logging.set_verbosity_error()
    library.logging.disable_progress_bar()
    return library
