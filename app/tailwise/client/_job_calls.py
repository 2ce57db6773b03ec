"""The SDK's calls on jobs."""

import time
from contextlib import nullcontext

from tailwise.contract.replies import Job, JobList
from tailwise.system.progress import Progress, progress_bar
from tailwise.system.waiting import WAIT_SECONDS, next_pause

from ._flow import Call, Flow
from ._requests import parsed, segment


def list_jobs() -> Flow[list[Job]]:
    """The latest 100 jobs, newest first, without their cards."""
    return parsed(JobList, (yield Call("GET", "/jobs", {}))).jobs


def get(job: Job | str) -> Flow[Job]:
    """The job's current state."""
    return parsed(Job, (yield Call("GET", _path(job), {})))


def cancel(job: Job | str) -> Flow[Job]:
    """Cancel a job that is queued or running."""
    return parsed(Job, (yield Call("DELETE", _path(job), {})))


def wait(
    job: Job | str,
    *,
    timeout: float = WAIT_SECONDS,
    progress: bool | Progress = False,
) -> Flow[Job]:
    """Wait until a job is done, and return it with its card. A failed job raises its error."""
    started = time.monotonic()
    with progress_bar() if progress is True else nullcontext(progress) as report:
        while True:
            job = yield from get(job)
            if report:
                report(job.progress, job.stage)
            if not (pause := next_pause(job, time.monotonic() - started, timeout)):
                return job
            yield pause


def _path(job: Job | str) -> str:
    return f"/jobs/{segment(job.job if isinstance(job, Job) else job)}"
