"""Waiting for a job, the same in the server, the SDK and the command line."""

import math
from typing import Any

from .errors import ConflictError, UnavailableError, error_for

WAIT_SECONDS = 7200.0
_LONGEST_POLL_SECONDS = 0.5


def next_pause(job: Any, waited: float, timeout: float = math.inf) -> float | None:
    """Seconds until the next look, or None if the job is done. Any other end is raised."""
    if job["status"] == "done":
        return None
    if job["status"] == "failed":
        raise error_for(job["error_status"], job["error"], job["code"])
    if job["status"] == "cancelled":
        raise ConflictError(f"The job {job['job']} was cancelled.", "cancelled")
    if waited >= timeout:
        raise UnavailableError(
            f"The job {job['job']} is still {job['status']} after {timeout:g} seconds; "
            "wait for it again, or cancel it.",
            "timeout",
        )
    return min(0.02 + waited / 20, _LONGEST_POLL_SECONDS, timeout - waited)


def card_of(job: Any) -> Any:
    """The card of a job that is done."""
    if job["card"] is None:
        raise ConflictError(f"The version that job {job['job']} made was deleted.", "cancelled")
    return job["card"]
