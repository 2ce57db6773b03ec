"""From a file or a fitted object to a ``Pretrained``."""

import re
from dataclasses import replace
from typing import Any

from tailwise.contract.errors import InvalidInputError, TailwiseError
from tailwise.inputs.base_model import FORMATS, as_model_file, own_positive

from ._pretrained import CODE, Pretrained, damaged

_LIGHTGBM = re.compile(rb"(\xef\xbb\xbf)?tree\r?\n")
_JSON_OR_UBJSON = re.compile(rb"(\xef\xbb\xbf)?\s*\{")
# What a field of the wrong type or size raises.
_OF_DAMAGE = (
    ValueError,
    TypeError,
    IndexError,
    AttributeError,
    ArithmeticError,
    RecursionError,
    MemoryError,
)
_PICKLE = re.compile(rb"\x80[\x02-\x05]")


def open_base_model(model: Any) -> Pretrained:
    """Take a path, a file's bytes, an open file, or a fitted model."""
    if (content := as_model_file(model)) is not None:
        return replace(read_base_model(content), positive=own_positive(model))
    from ._scikit_learn import read_classifier

    return read_classifier(model)


def read_base_model(content: bytes) -> Pretrained:
    """Read a file of LightGBM's or XGBoost's, or refuse it."""
    is_lightgbm = _LIGHTGBM.match(content)
    if not (is_lightgbm or _JSON_OR_UBJSON.match(content)):
        found = "a pickle, which could run any code" if _PICKLE.match(content) else "something else"
        raise InvalidInputError(
            f"The base model must be {FORMATS}, and this file is {found if content else 'empty'}; "
            "write one with the booster's save_model.",
            CODE,
        )
    try:
        from ._lightgbm import read_lightgbm
        from ._xgboost import read_xgboost

        return (read_lightgbm if is_lightgbm else read_xgboost)(content)
    except ModuleNotFoundError as error:
        raise InvalidInputError(
            f"A base model needs tailwise's `base-model` extra, for {error.name}; install it.",
            "missing_extra",
        ) from None
    except TailwiseError:
        raise
    except KeyError as error:
        raise damaged(f"it lacks {error}") from None
    except _OF_DAMAGE as error:
        raise damaged(str(error).rstrip(".") or "it claims an impossible size") from None
