"""Numbers in a reply, where one that is not finite is null."""

import math


def json_number(value: float | None) -> float | None:
    """Return a plain float, or None for one that JSON cannot hold."""
    return float(value) if value is not None and math.isfinite(value) else None
