"""Moving from an embedded store to a shared one."""

from contextlib import closing
from pathlib import Path
from typing import Any

from tailwise.contract.errors import InvalidInputError
from tailwise.contract.settings import Settings
from tailwise.registry import EMBEDDED_NAME, copy_registry

from ._context import Report
from ._store import Store


def copy_store(folder: Path, settings: Settings, report: Report) -> dict[str, Any]:
    """Copy the embedded store in ``folder``, whole, into the empty one that the settings name."""
    if not (folder / EMBEDDED_NAME).is_file():
        raise InvalidInputError(
            f"{folder} has no {EMBEDDED_NAME}; name the folder of an embedded store.", "not_a_store"
        )
    if not settings.database_url and Path(settings.store).resolve() == folder.resolve():
        raise InvalidInputError(
            "That would copy the store onto itself; name the target with TAILWISE_STORE and "
            "TAILWISE_DATABASE_URL.",
            "same_store",
        )
    embedded = settings.model_copy(update={"store": str(folder), "database_url": None})
    with closing(Store(embedded)) as old, closing(Store(settings)) as new:
        counts = copy_registry((old.database, old.files), (new.database, new.files), report)
    return {"store": settings.store} | counts
