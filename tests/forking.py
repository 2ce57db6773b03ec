"""Starts a server, and its workers, by forking a process that has done the imports already.

Importing takes a server and a worker about three seconds each. Both forks come from processes with
one thread. A server with flags or a wrapper starts as a user's does, so that start is tested too.
"""

import gc
import multiprocessing
import os
import signal
import socket
import tempfile
import warnings
from multiprocessing import Pipe
from multiprocessing.connection import Connection

import psutil

from tailwise.cli import main
from tailwise.usecases.workers import _worker

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        __name__,
        "tailwise.service._app",
        "tailwise.service._serve",
        "tailwise.model._fit",
        "tailwise.model._evaluate",
        "tailwise.tasks.classification._fit",
        "tailwise.tasks.regression._evidence",
    ]
)


class ForkedServer(psutil.Process):
    """As much of ``psutil.Popen`` as the tests use."""

    def __init__(self, arguments, environment, log):
        self._forked = _CONTEXT.Process(target=_run_server, args=(arguments, environment, log))
        self._forked.start()
        super().__init__(self._forked.pid)

    @property
    def returncode(self):
        return self._forked.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._forked.join(timeout)
        assert self.returncode is not None, f"still running after {timeout} s"

    def children(self, recursive=False):
        """The workers, without the process that forks them."""
        return [worker for parent in super().children() for worker in parent.children(recursive)]


class ForkedWorker(psutil.Process):
    """As much of ``psutil.Popen`` as a server uses. Only a worker's parent learns its exit code."""

    stdin = returncode = None

    def poll(self):
        return None if self.is_running() else -1


def _run_server(arguments, environment, log):
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None
    with log.open("a") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    gc.freeze()
    requests, theirs = socket.socketpair()
    if not os.fork():
        requests.close()
        _fork_workers(theirs)
    theirs.close()
    _worker._start = lambda threads: _start_worker(requests)
    main(arguments, prog_name="tailwise")


def _start_worker(requests):
    (ours, theirs), (read_end, write_end) = Pipe(), os.pipe()
    with theirs:
        socket.send_fds(requests, [b"."], [theirs.fileno(), read_end])
    os.close(read_end)
    worker = ForkedWorker(ours.recv())
    worker.stdin = os.fdopen(write_end, "wb")
    return worker, ours


def _fork_workers(requests):
    """Fork a worker for each pair of descriptors, until the server has gone."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that no worker stays as a zombie
    warnings.simplefilter("ignore")
    while descriptors := socket.recv_fds(requests, 1, 2)[1]:
        pipe, stdin = descriptors
        if not (pid := os.fork()):
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.dup2(stdin, 0)
            try:
                _worker._serve(pipe)
            finally:
                os._exit(0)
        with Connection(os.dup(pipe)) as connection:  # the worker itself may be suspended by now
            connection.send(pid)
        for descriptor in descriptors:
            os.close(descriptor)
    os._exit(0)
