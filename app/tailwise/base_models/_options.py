"""The options that go with a base model, whatever the task."""

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.options import BASE_OPTIONS
from tailwise.fitting import Method


def check_options(method: Method) -> None:
    """Refuse options that describe an absent base model, or that compete with a given one.

    Parameters
    ----------
    method : Method
        The method of a fit, with or without a ``base``.

    Raises
    ------
    InvalidInputError
        With the code ``invalid_option``.
    """
    if method.base is None:
        if alone := [name for name in BASE_OPTIONS[1:] if getattr(method, name) is not None]:
            raise InvalidInputError(
                f"{alone[0]} describes a base model, and there is none; give base_model too.",
                "invalid_option",
            )
    elif method.bulk is not None:
        raise InvalidInputError(
            "base_model and bulk each set the bulk model; give only one of them.", "invalid_option"
        )
