"""A card's digest of its training table."""

import hashlib
from typing import Any

import numpy as np

from tailwise.core.arrays import Floats


def fingerprint(X: Floats, y: Any) -> str:
    """The SHA-256 of a table's numbers and labels."""
    digest = hashlib.sha256(np.ascontiguousarray(X).data)
    digest.update(y.tobytes())
    return digest.hexdigest()
