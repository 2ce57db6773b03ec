"""Settings, read from ``TAILWISE_*`` environment variables."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from tailwise.contract.errors import InvalidInputError

MIB = 2**20
GIB = 2**30
PATH_PREFIX = r"^(/[A-Za-z0-9_.~-]+)*/?$"


def _split(text: Any) -> Any:
    return text.replace(",", " ").split() if isinstance(text, str) else text


def _usable_cores() -> int:
    """The number of cores within this process's affinity, and its container's limit."""
    import joblib

    return joblib.cpu_count()


_CommaSeparated = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    """The settings of a server or a local store. docs/operations.md explains each one."""

    model_config = SettingsConfigDict(env_prefix="TAILWISE_", env_ignore_empty=True)

    store: str = "models"
    database_url: str | None = Field(None, repr=False)
    auto_promote: bool = True
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    api_keys: _CommaSeparated = Field([], repr=False)
    read_keys: _CommaSeparated = Field([], repr=False)
    allowed_hosts: _CommaSeparated = []
    path_prefix: str = Field("", pattern=PATH_PREFIX)

    max_predict_bytes: PositiveInt = 64 * MIB
    max_reply_bytes: PositiveInt = 256 * MIB
    max_fit_bytes: PositiveInt = GIB
    max_base_model_bytes: PositiveInt = 64 * MIB
    max_unpacked_bytes: PositiveInt = 2 * GIB
    max_columns: PositiveInt = 2000
    max_trees: PositiveInt = 2000
    max_neighbors: PositiveInt = 1000
    max_contributions: PositiveInt = 100_000
    max_pending_requests: PositiveInt = 64
    max_queued_jobs: PositiveInt = 32
    max_request_seconds: PositiveFloat = 300
    max_stall_seconds: PositiveFloat = 60
    max_fit_seconds: PositiveFloat = 3600
    max_memory_bytes: PositiveInt = 8 * GIB

    cache_bytes: PositiveInt = 512 * MIB
    threads: PositiveInt = Field(default_factory=_usable_cores)
    job_lease_seconds: PositiveFloat = 10
    drain_seconds: PositiveInt = 25
    record_days: PositiveFloat = 180
    record_buffer_bytes: PositiveInt = 256 * MIB


def load_settings(**overrides: Any) -> Settings:
    """The environment's settings, under those overrides that are not None."""
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        raise InvalidInputError(
            f"TAILWISE_{str(problem['loc'][0]).upper()} is not valid: {problem['msg']}.",
            "invalid_setting",
        ) from None
