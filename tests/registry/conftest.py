from contextlib import ExitStack, closing

import pytest

from tailwise.system.settings import Settings
from tailwise.usecases import Store
from tests.engines import postgres, s3, shared  # noqa: F401


@pytest.fixture(params=["embedded", "shared"])
def place(request, tmp_path):
    """The settings of an empty store: SQLite and a folder, then PostgreSQL and S3."""
    if request.param == "shared":
        return request.getfixturevalue("shared")
    return {"store": str(tmp_path / "store"), "database_url": None}


@pytest.fixture
def open_store():
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(closing(Store(Settings(**settings))))


@pytest.fixture
def store(place, open_store):
    return open_store(**place)
