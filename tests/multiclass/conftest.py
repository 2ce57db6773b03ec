import pytest


@pytest.fixture(autouse=True, scope="module")
def _small_ensembles():
    """A quarter of the trees is enough for what these tests ask."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tailwise.tasks.classes._candidates.TREES", 16)
        yield
