"""The local store behind the SDK's verbs, so that each command is written once."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tailwise import monitoring, usecases
from tailwise.contract.errors import NotFoundError
from tailwise.contract.options import DriftOptions, PerformanceOptions, parse
from tailwise.system.progress import Progress, ignore_progress

if TYPE_CHECKING:
    from tailwise import Client


def open_backend() -> Client | Local:
    """The server or the store that the flags name."""
    ctx = click.get_current_context()
    url, store = ctx.meta.get("url"), ctx.meta.get("store")
    if url and store:
        raise click.UsageError("Give --url or --store, not both.")
    if url or (not store and os.environ.get("TAILWISE_URL")):
        from tailwise import Client

        return ctx.with_resource(Client(url))
    return Local(store)


def context_for(backend: Client | Local, report: Progress) -> usecases.Context:
    """The context for work in this process: the backend's models, and none of a server's limits."""
    from tailwise.model import Model
    from tailwise.system.settings import load_settings
    from tailwise.tables import Limits

    def find(name: str, version: int | None) -> Model:
        if isinstance(backend, Local):
            return backend.models.find(name, version)
        if not (version := version or backend.models.get(name).live):
            raise NotFoundError(
                f"The model {name!r} has no live version; promote or name one.", "no_live_version"
            )
        return Model.from_bytes(backend.models.download(name, version), None, name, version)

    return usecases.Context(find, Limits(), load_settings().threads, report)


class Local:
    """The SDK's verbs on the local store, which is opened only for a command that needs it."""

    def __init__(self, store: str | None) -> None:
        self._location = store

    @cached_property
    def store(self) -> usecases.Store:
        from tailwise.system.settings import load_settings

        return usecases.Store(load_settings(store=self._location))

    @property
    def models(self) -> Any:
        return LocalModels(self)

    @property
    def jobs(self) -> Any:
        return self.store.jobs

    def fit(
        self,
        table: Path,
        *,
        base_model: Path | None,
        progress: Any,
        scheduler: str | None = None,
        **given: Any,
    ) -> Any:
        sent = usecases.Submission(table, given, base_model=base_model)
        return usecases.fit_here(self.store, sent, scheduler, context_for(self, progress))

    def evaluate(self, table: Path, **given: Any) -> dict[str, Any]:
        return self._examine(usecases.evaluate, table, given)

    def inspect(self, table: Path, **given: Any) -> dict[str, Any]:
        return self._examine(usecases.inspect, table, given)

    def margin_path(self, table: Path, **given: Any) -> dict[str, Any]:
        return self._examine(usecases.margin_path, table, given)

    def return_levels(self, table: Path, **given: Any) -> dict[str, Any]:
        return self._examine(usecases.return_levels, table, given)

    def loss_ratio(self, **given: Any) -> dict[str, Any]:
        return usecases.loss_ratio(given, context_for(self, ignore_progress))

    def _examine(self, use_case: Callable[..., Any], table: Path, given: dict[str, Any]) -> Any:
        context = context_for(self, ignore_progress)
        return use_case(usecases.Submission(table, given), context)


class LocalModels:
    """The store's verbs on models, with those that watch one."""

    def __init__(self, backend: Local) -> None:
        self._store = backend.store
        self._context = partial(context_for, backend, ignore_progress)

    def __getattr__(self, verb: str) -> Any:
        return getattr(self._store.models, verb)

    def drift(self, name: str, **given: Any) -> dict[str, Any]:
        asked = parse(DriftOptions, given)
        return monitoring.drift(self._store.traffic, self.find(name, asked.version), asked.since)

    def outcomes(self, name: str, table: Path, **given: Any) -> dict[str, Any]:
        sent = usecases.Submission(table, given)
        return monitoring.add_outcomes(self._store.settings, name, sent, self._context())

    def performance(self, name: str, **given: Any) -> dict[str, Any]:
        shadow, asked = self.get(name)["shadow"], parse(PerformanceOptions, given)
        return monitoring.performance(self._store.settings, name, shadow, asked, self._context())
