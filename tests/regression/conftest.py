import pytest


@pytest.fixture(autouse=True, scope="module")
def _small_forests():
    """A sixth of the trees is enough for what these tests ask."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tailwise.tasks.regression._location_scale.TREES", 8)
        yield
