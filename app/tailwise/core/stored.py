"""The base of what a model file stores as JSON beside its arrays."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    """An unknown field is refused. A new one needs a default that keeps the old meaning."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def __setstate__(self, state: dict[Any, Any]) -> None:
        """An older pickle gains the defaults of the fields that it lacks."""
        fields = type(self).model_fields
        defaults = {name: field.get_default() for name, field in fields.items()}
        super().__setstate__(state | {"__dict__": defaults | state["__dict__"]})
