"""Time zones. Arrow reads the system's, from which Debian and Ubuntu leave out the older names."""

from functools import cache
from importlib import resources

import pyarrow as pa

from .._arrays import Cells


def in_known_zone(moments: Cells) -> Cells:
    """Timestamps whose zone has a name that Arrow can find, such as US/Eastern's present one."""
    try:
        moments.drop_null().slice(0, 1).cast(pa.string())
    except pa.ArrowInvalid:
        if not (zone := _present_names().get(moments.type.tz)):
            raise
        return in_known_zone(moments.cast(pa.timestamp(moments.type.unit, zone)))
    return moments


@cache
def _present_names() -> dict[str, str]:
    source = resources.files("tzdata").joinpath("zoneinfo/tzdata.zi").read_text("utf-8")
    links = (line.split() for line in source.splitlines() if line.startswith("L "))
    return {alias: zone for _, zone, alias in links}
