"""Waiting for a job to end."""

import math
from typing import Any

from tailwise.contract.errors import ConflictError, UnavailableError, error_for

WAIT_SECONDS = 7200.0
_LONGEST_POLL_SECONDS = 0.5


def next_pause(job: Any, waited: float, timeout: float = math.inf) -> float | None:
    """Seconds until the next poll, or None if the job is done.

    A job that failed, was cancelled or has passed the timeout raises an error.
    """
    if job["status"] == "done":
        return None
    if job["status"] == "failed":
        raise error_for(job["error_status"], job["error"], job["code"])
    if job["status"] == "cancelled":
        raise ConflictError(job["error"] or f"The job {job['job']} was cancelled.", "cancelled")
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
