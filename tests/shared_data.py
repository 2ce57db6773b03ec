"""Real tables that are no part of the repository."""

import os
from pathlib import Path

import pytest

_BESIDE = Path(__file__).resolve().parents[2] / "shared" / "data"
DATA = Path(os.environ.get("TEST_DATA") or _BESIDE).resolve()

needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the real tables are absent; set TEST_DATA to their folder"
)
