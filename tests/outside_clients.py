"""Clients whose pins would fight tailwise's own, so `make outside-clients` installs them apart."""

from pathlib import Path

import pytest

OUTSIDE_CLIENTS = Path(__file__).parents[1] / ".venv" / "outside-clients" / "bin"

needs_outside_clients = pytest.mark.skipif(
    not (OUTSIDE_CLIENTS / "schemathesis").exists(),
    reason="tritonclient, kserve and schemathesis are not installed: run `make outside-clients`",
)
