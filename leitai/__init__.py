"""The library behind the leitai recipes. It knows no corpus: what it needs arrives in lhotse manifests.

To use a trained model: `leitai.load(folder)(audio)`.
"""

from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = ["Classifier", "Detector", "Diarizer", "Recognizer", "Restorer", "Separator", "UserError", "load"]

if TYPE_CHECKING:
    from .api import Classifier, Detector, Diarizer, Recognizer, Restorer, Separator, load
    from .errors import UserError
else:

    def __getattr__(name: str) -> object:
        """Commands that need no model start without NumPy."""
        if name not in __all__:
            raise AttributeError(f"module 'leitai' has no attribute '{name}'")
        from . import api

        return getattr(api, name)
