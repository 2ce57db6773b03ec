"""Array types. Those at the end mark a field that a model file stores, and give its shape."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema, ValidationInfo
from pydantic_core import core_schema

Floats = NDArray[np.float64]
Float32s = NDArray[np.float32]
Integers = NDArray[np.int64]
Int32s = NDArray[np.int32]
Flags = NDArray[np.bool_]


def stored(dtype: str, ndim: int = 1) -> GetPydanticSchema:
    """An array that a manifest gives by name. The validation's context holds the file's arrays."""

    def resolve(name: Any, info: ValidationInfo) -> np.ndarray:
        array = (info.context or {}).get(name) if isinstance(name, str) else None
        if array is None or array.dtype != dtype or array.ndim != ndim:
            raise ValueError(f"it should name a {ndim}-dimensional array of {dtype}")
        return array

    return GetPydanticSchema(lambda *_: core_schema.with_info_plain_validator_function(resolve))


Vector = Annotated[Floats, stored("float64")]
Matrix = Annotated[Floats, stored("float64", 2)]
Indices = Annotated[Integers, stored("int64")]
Counts = Annotated[Int32s, stored("int32")]
