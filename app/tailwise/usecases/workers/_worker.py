"""A child process that runs use cases one at a time, within limits on time and memory.

Work there cannot hold the server's GIL, exhaust its memory or crash it. Both ends of the pipe
are this package, so they speak pickle.
"""

import gc
import logging
import os
import subprocess
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

import psutil

from tailwise.contract.errors import (
    InvalidInputError,
    TailwiseError,
    TooLargeError,
    UnavailableError,
)
from tailwise.system.progress import Progress, ignore_progress
from tailwise.system.settings import MIB, Settings

from .._context import Context, Find, limits_of

T = TypeVar("T")

_WATCH_SECONDS = 0.05
# A child that holds more than this after its work is replaced.
_RETIRE_BYTES = 768 * MIB
_NICENESS = 10
# Importing scikit-learn makes many objects and no garbage, so collecting often would delay a fit.
_OBJECTS_PER_COLLECTION = 20_000

_log = logging.getLogger("tailwise")


class Worker:
    """The parent's end. The child starts on first use, and again after it is stopped."""

    def __init__(self, settings: Settings, time_setting: str) -> None:
        self._settings = settings
        self._time_setting = time_setting
        self._child: tuple[psutil.Popen, Connection] | None = None
        self._closed = False
        self._sent: weakref.ref[Any] | None = None  # the model that the child holds

    def run(
        self,
        work: Callable[[Context], T],
        find: Find,
        report: Progress = ignore_progress,
        watch: Callable[[], None] = lambda: None,
    ) -> T:
        """Run a use case. ``watch`` is called all the while, and stops it by raising."""
        if self._child and self._child[0].poll() is not None:
            self._stop()
        process, pipe = self._child = self._child or _start(self._settings.threads)
        try:
            limits = limits_of(self._settings, getattr(self._settings, self._time_setting))
            pipe.send((work, limits, self._settings.threads))
            kind, outcome = self._await_outcome(process, pipe, find, report, watch)
            if process.memory_info().rss > _RETIRE_BYTES:
                self._stop()
        except (EOFError, OSError, psutil.Error):
            self._stop()
            raise UnavailableError(
                f"The process doing this work died (exit code {process.returncode}), perhaps "
                "for want of memory; try again, or send a smaller table.",
                "worker_died",
            ) from None
        except BaseException:
            self._stop()
            raise
        if kind == "error":
            raise outcome
        if kind == "fault":
            _log.error("task failed", extra={"fields": outcome})
            raise TailwiseError(f"The task failed ({outcome['exception']}); see the server's log.")
        return outcome

    def close(self) -> None:
        """End the child. Another thread may call this during work, which then fails."""
        self._closed = True
        if child := self._child:
            _kill(child[0])

    def _await_outcome(
        self,
        process: psutil.Popen,
        pipe: Connection,
        find: Find,
        report: Progress,
        watch: Callable[[], None],
    ) -> tuple[str, Any]:
        """Answer the child's questions until it has an outcome."""
        started = time.monotonic()
        while not self._closed:
            watch()
            self._check_limits(process, time.monotonic() - started)
            if not pipe.poll(_WATCH_SECONDS):
                continue
            match pipe.recv():
                case "report", share, stage:
                    report(share, stage)
                case "find", name, version:
                    pipe.send(self._lookup(find, name, version))
                case kind, outcome:
                    return kind, outcome
        raise EOFError

    def _lookup(self, find: Find, name: str, version: int | None) -> Any:
        """The model, the error, or None if the child holds that very model."""
        try:
            model = find(name, version)
        except TailwiseError as error:
            return error
        sent, self._sent = self._sent, weakref.ref(model)
        return None if sent and sent() is model else model

    def _check_limits(self, process: psutil.Popen, seconds: float) -> None:
        if seconds > (limit := getattr(self._settings, self._time_setting)):
            raise InvalidInputError(
                f"The work passed its time limit of {limit:g} seconds; send a smaller table, or "
                f"raise TAILWISE_{self._time_setting.upper()}.",
                "time_limit",
            )
        if process.memory_info().rss > (limit := self._settings.max_memory_bytes):
            raise TooLargeError(
                f"The work passed its memory limit of {limit / MIB:,.0f} MiB; send a smaller "
                "table, or raise TAILWISE_MAX_MEMORY_BYTES.",
                "memory_limit",
            )

    def _stop(self) -> None:
        if self._child:
            (process, pipe), self._child, self._sent = self._child, None, None
            _kill(process)
            pipe.close()
            process.stdin.close()


def fault_fields(error: BaseException) -> dict[str, Any]:
    """An unexpected error, for the log. Its message is left out, since it may quote a row."""
    frames = traceback.extract_tb(error.__traceback__)
    trace = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    return {"exception": type(error).__name__, "trace": trace}


def _start(threads: int) -> tuple[psutil.Popen, Connection]:
    ours, theirs = Pipe()
    with theirs:
        code = f"from {__name__} import _serve; _serve({theirs.fileno()})"
        process = psutil.Popen(
            [sys.executable, "-P", "-W", "ignore", "-c", code],
            stdin=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
            process_group=0,  # Ctrl-C is for the server, which drains first
            # OpenBLAS and Arrow follow OpenMP's count, and would else take every core of the host.
            env={"OMP_WAIT_POLICY": "passive", "OMP_NUM_THREADS": str(threads), **os.environ},
        )
    process.nice(max(_NICENESS, process.nice()))
    return process, ours


def _kill(process: psutil.Popen) -> None:
    with suppress(psutil.Error):
        process.kill()
    process.wait()


def _serve(descriptor: int) -> None:
    """The child's end."""
    with Path(os.devnull).open("wb") as nowhere:  # what a library prints must stay out of the log
        for output in 1, 2:
            os.dup2(nowhere.fileno(), output)
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    pipe = Connection(descriptor)
    held = None

    def find(name: str, version: int | None) -> Any:
        nonlocal held
        pipe.send(("find", name, version))
        if isinstance(answer := pipe.recv(), TailwiseError):
            raise answer
        held = answer or held
        return held

    def report(share: float, stage: str) -> None:
        pipe.send(("report", share, stage))

    def outcome(work: Callable[[Context], Any], limits: Any, threads: int) -> tuple[str, Any]:
        try:
            return "result", work(Context(find, limits, threads, report))
        except TailwiseError as error:
            return "error", error
        except MemoryError:
            return "error", TooLargeError("Memory ran out; send a smaller table.", "memory_limit")
        except Exception as error:
            return "fault", fault_fields(error)

    with suppress(EOFError, OSError):
        while True:
            pipe.send(outcome(*pipe.recv()))


def _exit_with_parent() -> None:
    os.read(0, 1)  # returns when the parent's end closes, however the parent died
    os._exit(1)
