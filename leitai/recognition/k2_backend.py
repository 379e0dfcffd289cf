"""k2, which is optional, because its build must match torch's."""

from typing import Any

from leitai.errors import UserError


def import_k2() -> Any:
    try:
        import k2
    except ImportError as error:
        raise UserError(
            f"k2 was asked for, and it does not load ({error}). Install its makers' wheel for your torch, as "
            "https://k2-fsa.github.io/k2/installation/from_wheels.html describes; a plain `pip install k2` would "
            "replace torch. Or do without: the search `graph`, loss.ctc_backend=torch and "
            "model.transducer=null need no k2."
        ) from None
    return k2
