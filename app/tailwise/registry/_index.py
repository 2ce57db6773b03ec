"""Finding versions. The cost of a look-up does not grow with the store."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from tailwise.contract.errors import NotFoundError
from tailwise.contract.messages import listed
from tailwise.contract.options import MODEL_NAME

from ._tables import models, versions

_MOST_LISTED = 30
_ENTRIES = sa.select(versions.c.model, versions.c.version, versions.c.file, versions.c.sha256)


class Entry(NamedTuple):
    """Where a version's file is."""

    model: str
    version: int
    file: str
    sha256: str


class Listing(NamedTuple):
    """The number of a model's live version and of its shadow, and all its versions, in order."""

    live: int | None
    shadow: int | None
    entries: Mapping[int, Entry]


class Index(dict[str, Listing]):
    """Every model that has a version, by name."""

    def entry(self, model: str, version: int | None) -> Entry | None:
        """A version, by default the live one."""
        if not (listing := self.get(model)):
            return None
        number = listing.live if version is None else version
        return None if number is None else listing.entries.get(number)

    def numbers(self, model: str) -> list[int]:
        """The versions that a model has."""
        return list(self[model].entries) if model in self else []


def read_index(connection: sa.Connection, known: Index) -> Index:
    """The whole index, reading again only those models whose versions have changed.

    No number is used twice, so the latest number and the count tell two sets of versions apart.
    """
    own = models.c.name, models.c.live, models.c.shadow
    query = sa.select(*own, sa.func.max(versions.c.version), sa.func.count())
    query = query.join_from(models, versions).group_by(*own)
    index = Index()
    for model, live, shadow, latest, count in connection.execute(query).all():
        numbers = known.numbers(model)
        if len(numbers) == count and numbers[-1] == latest:
            entries = known[model].entries
        else:
            entries = {entry.version: entry for entry in entries_of(connection, model)}
        index[model] = Listing(live, shadow, entries)
    return index


def entries_of(connection: sa.Connection, model: str) -> list[Entry]:
    """Every version of one model, in order."""
    query = _ENTRIES.where(of_model(model)).order_by(versions.c.version)
    return [Entry(*row) for row in connection.execute(query)]


def find(connection: sa.Connection, model: str, version: int | None) -> Entry:
    """Look a version up, by default the live one, or say which ones exist."""
    return Entry(*find_row(connection, _ENTRIES, model, version))


def find_row(connection: sa.Connection, query: Any, model: str, version: int | None) -> Any:
    """A version's row, with the columns that ``query`` selects."""
    if version is None:
        number: Any = live_version(model).scalar_subquery()
    else:
        number = version if 0 < version < 2**31 else 0  # the database refuses larger numbers
    query = query.where(of_model(model), versions.c.version == number)
    if row := connection.execute(query).first():
        return row
    numbers = listed([e.version for e in entries_of(connection, model)], _MOST_LISTED)
    if not numbers:
        raise unknown_model(connection, model)
    if version is None:
        raise NotFoundError(
            f"The model {model!r} has no live version; promote or name one of {numbers}.",
            "no_live_version",
        )
    raise NotFoundError(
        f"The model {model!r} has no version {version}; it has {numbers}.", "unknown_version"
    )


def live_version(model: str) -> Any:
    """A query for the number of a model's live version."""
    return sa.select(models.c.live).where(models.c.name == _searchable_name(model))


def of_model(model: str) -> Any:
    """The condition that a version belongs to this model."""
    return versions.c.model == _searchable_name(model)


def unknown_model(connection: sa.Connection, model: str) -> NotFoundError:
    names = sorted(connection.scalars(sa.select(versions.c.model).distinct()))
    known = f"the models are {listed(names, _MOST_LISTED, str)}" if names else "fit one first"
    return NotFoundError(f"There is no model {model!r:.80}; {known}.", "unknown_model")


def _searchable_name(model: str) -> str:
    """The name, or "" if no model can have it, since PostgreSQL refuses text such as a NUL."""
    return model if re.fullmatch(MODEL_NAME, model) else ""
