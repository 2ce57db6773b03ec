"""A store of models and jobs, with the same verbs as the SDK."""

from __future__ import annotations

import hashlib
import io
import json
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tailwise import registry
from tailwise.contract.errors import ConflictError, InvalidInputError, NotFoundError, TailwiseError
from tailwise.contract.options import ModelName, parse
from tailwise.registry import Database, Entry, JobQueue, Ledger, Traffic, Versions, open_files
from tailwise.system.progress import Progress
from tailwise.system.scratch import holding_on_disk
from tailwise.system.settings import Settings

if TYPE_CHECKING:
    from tailwise.model import Model

_FORGETTING_SECONDS = 10


class Store:
    """The registry and the files that the settings name."""

    def __init__(self, settings: Settings) -> None:
        if settings.store.startswith("s3://") and not settings.database_url:
            raise InvalidInputError(
                "A store in S3 cannot hold the registry; set TAILWISE_DATABASE_URL as well.",
                "invalid_setting",
            )
        self.settings = settings
        self.files = open_files(settings.store)
        self.database = _open_database(settings, may_create=True)
        self.ledger = Ledger(self.database, self.files)
        self.versions = Versions(self.database, self.files)
        self.queue = JobQueue(self.database, self.files)
        self.traffic = Traffic(self.database, settings.record_days)
        self.models = StoredModels(self.versions, self.traffic, settings)
        self.jobs = StoredJobs(self.queue, self.versions, settings)

    def close(self) -> None:
        self.database.close()
        self.files.close()


@contextmanager
def opened_traffic(settings: Settings) -> Iterator[Traffic]:
    """A store's traffic alone, for a process that does not hold the store."""
    with closing(_open_database(settings, may_create=False)) as database:
        yield Traffic(database, settings.record_days)


def _open_database(settings: Settings, may_create: bool) -> Database:
    if url := settings.database_url:
        return Database(url, may_create=may_create)
    return Database.embedded(Path(settings.store), may_create=may_create)


def copy_store(folder: Path, settings: Settings, report: Progress) -> dict[str, Any]:
    """Copy the embedded store in ``folder``, whole, into the empty one that the settings name."""
    if not (folder / registry.EMBEDDED_NAME).is_file():
        raise InvalidInputError(
            f"{folder} has no {registry.EMBEDDED_NAME}; name the folder of an embedded store.",
            "not_a_store",
        )
    if not settings.database_url and Path(settings.store).resolve() == folder.resolve():
        raise InvalidInputError(
            "That would copy the store onto itself; name the target with TAILWISE_STORE and "
            "TAILWISE_DATABASE_URL.",
            "same_store",
        )
    embedded = settings.model_copy(update={"store": str(folder), "database_url": None})
    with closing(Store(embedded)) as old, closing(Store(settings)) as new:
        counts = registry.copy_registry(
            (old.database, old.files), (new.database, new.files), report
        )
    return {"store": settings.store} | counts


class StoredModels:
    """Models and their versions."""

    def __init__(self, versions: Versions, traffic: Traffic, settings: Settings) -> None:
        self._versions = versions
        self._traffic = traffic
        self._settings = settings

    def list(self) -> Sequence[dict[str, Any]]:
        return self._versions.summaries()

    def get(self, name: str, version: int | None = None) -> dict[str, Any]:
        """A version's card, by default the live one or else the latest, with the model's list."""
        summary = self._versions.summary(name)
        if version is None:
            version = summary["live"] or summary["versions"][-1]["version"]
        return summary | self._versions.card(name, version)

    def promote(self, name: str, version: int) -> dict[str, Any]:
        self.find(name, version)  # a damaged version must not go live
        self._versions.promote(name, version)
        return self.get(name, version)

    def delete(self, name: str, version: int | None = None, *, force: bool = False) -> None:
        if version is not None:
            return self._versions.delete_version(name, version)
        self._versions.delete_model(name, force=force)
        deadline = time.monotonic() + _FORGETTING_SECONDS
        with suppress(TailwiseError):  # what is left can no longer be read, and a server sweeps it
            for _ in self._traffic.forgetting(name):
                if time.monotonic() > deadline:
                    break
        return None

    def shadow(self, name: str, version: int | None) -> dict[str, Any]:
        """Set a shadow that is comparable with the live version, or set none."""
        from tailwise.model import require_comparable

        if version is not None:
            require_comparable(self.find(name, version), self.find(name, None))
        self._versions.set_shadow(name, version)
        return self.get(name)

    def upload(self, name: str, content: bytes, *, promote: bool | None = None) -> dict[str, Any]:
        """Check a model file, and store it as the next version."""
        from tailwise.model import Model

        return self.add(name, content, Model.from_bytes(content).card, promote)

    def add(
        self,
        name: str,
        content: bytes,
        card: dict[str, Any],
        promote: bool | None,
        must_exist: bool = False,
    ) -> dict[str, Any]:
        """Store a model file that has been checked."""
        parse(ModelName, {"model": name})
        promote = self._settings.auto_promote if promote is None else promote
        version = self._versions.add(name, content, card, promote=promote, must_exist=must_exist)
        return self._versions.card(name, version)

    def download(self, name: str, version: int | None = None) -> bytes:
        return self._versions.read(self._versions.find(name, version))

    def find(self, name: str, version: int | None) -> Model:
        """Load a version, by default the live one."""
        return self.load(self._versions.find(name, version))

    def load(self, entry: Entry) -> Model:
        from tailwise.model import Model

        try:
            return Model.from_bytes(self._versions.read(entry), None, entry.model, entry.version)
        except InvalidInputError as error:
            raise ConflictError(
                f"Version {entry.version} of {entry.model!r} cannot be opened. {error}",
                "damaged_model",
            ) from error


class StoredJobs:
    """Fits that wait, run or have ended."""

    def __init__(self, queue: JobQueue, versions: Versions, settings: Settings) -> None:
        self._queue = queue
        self._versions = versions
        self._settings = settings

    def submit(
        self,
        body: bytes | Path,
        spool: Path,
        plan: dict[str, Any],
        key: str | None,
        base: bytes | None = None,
    ) -> str:
        """Queue a fit of a body, or of its ``spool``. The same ``key`` and request give one job."""
        request = {name: value for name, value in plan["given"].items() if name != "wait"}
        seed = hashlib.sha256(json.dumps(request, sort_keys=True).encode())
        if base and "base_model" not in plan["inherited"]:  # `like` may find another on a retry
            seed.update(base)
        with io.BytesIO(body) if isinstance(body, bytes) else body.open("rb") as sent:
            digest = hashlib.file_digest(sent, lambda: seed).hexdigest()
            sent.seek(0)
            if base:
                with holding_on_disk(), spool.open("ab") as both:
                    if not plan["is_spooled"]:
                        shutil.copyfileobj(sent, both)
                    both.write(base)
            with spool.open("rb") if base or plan["is_spooled"] else sent as table:
                most = self._settings.max_queued_jobs
                return self._queue.submit(table, plan, key=key, fingerprint=digest, max_open=most)

    def list(self) -> Sequence[dict[str, Any]]:
        return self._queue.latest()

    def get(self, job: str) -> dict[str, Any]:
        """A job, with its card once it is done."""
        found: dict[str, Any] = self._queue.get(job) | {"card": None}
        if found["version"] is not None:
            with suppress(NotFoundError):  # the version has since been deleted
                found["card"] = self._versions.card(found["model"], found["version"])
        return found

    def cancel(self, job: str) -> dict[str, Any]:
        self._queue.cancel(job)
        return self.get(job)
