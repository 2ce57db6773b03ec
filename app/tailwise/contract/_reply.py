"""The base of every reply."""

import re
from inspect import cleandoc, get_annotations
from typing import Any

from pydantic import BaseModel, ConfigDict, GetPydanticSchema
from pydantic_core import core_schema


class Reply(BaseModel):
    """Fields read as attributes or as keys. Fields that are not declared are kept."""

    model_config = ConfigDict(
        extra="allow",
        allow_inf_nan=False,
        defer_build=True,
        serialize_by_alias=True,
        json_schema_extra=lambda schema, model: schema.update(
            description=cleandoc(model.__doc__ or "").partition("\n\nAttributes")[0]
        ),
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        """Complete the docstring from the fields, which OpenAPI shows too."""
        types = {k: v for base in cls.__mro__[::-1] for k, v in get_annotations(base).items()}
        lines = [cleandoc(cls.__doc__ or ""), "", "Attributes", "----------"]
        for name, field in cls.model_fields.items():
            shown = re.sub(r"^Annotated\[(.*), \w+\(.*", r"\1", str(types[name]))
            lines += [f"{name} : {shown}", f"    {field.description or ''}"]
        cls.__doc__ = "\n".join(line for line in lines if not line.isspace())

    def __getitem__(self, name: str) -> Any:
        return self._by_key()[name]

    def __contains__(self, name: object) -> bool:
        return name in self._by_key()

    def to_dict(self) -> dict[str, Any]:
        """Give the reply as the server sent it.

        Returns
        -------
        dict
            Plain JSON values.
        """
        return self.model_dump(mode="json", exclude_unset=True)

    def _by_key(self) -> dict[str, Any]:
        aliases = {f.alias: name for name, f in type(self).model_fields.items() if f.alias}
        return dict(self) | {alias: getattr(self, name) for alias, name in aliases.items()}


def dict_of(shape: Any) -> GetPydanticSchema:
    """Marks a plain dict that OpenAPI describes as ``shape``.

    The dict is not checked against the shape, so what another release stored comes through whole.
    """
    return GetPydanticSchema(
        lambda _, handler: core_schema.no_info_before_validator_function(
            lambda value: value,
            handler(dict[str, Any]),
            json_schema_input_schema=handler.generate_schema(shape),
        )
    )
