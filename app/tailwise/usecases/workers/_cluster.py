"""Running work on a Dask cluster: a batch of files, or whatever joblib is asked to do."""

import logging
import pickle
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from importlib import metadata
from typing import Any

import joblib

import tailwise
from tailwise.contract.errors import InvalidInputError, UnavailableError

try:
    import distributed
except ImportError:
    raise InvalidInputError(
        "A scheduler needs tailwise's `dask` extra; install it.", "missing_extra"
    ) from None

_CONNECT_SECONDS = 10
# How long a cluster may be without workers, at the start or later.
_DESERTED_SECONDS = 60


@contextmanager
def open_cluster(address: str) -> Iterator["Cluster"]:
    """Connect to a scheduler whose workers have this release of tailwise."""
    # Dask would print a traceback for each failure that is explained here.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnavailableError(
            f"No Dask scheduler answers at {address}; start one, and name it as tcp://HOST:PORT.",
            "cluster_unavailable",
        ) from error
    with closing(client):
        cluster = Cluster(client, address)
        cluster.check_workers()
        yield cluster


class Cluster:
    """The tasks of a worker that dies are run again on another."""

    def __init__(self, client: Any, address: str) -> None:
        self.client = client
        self._address = address

    def check_workers(self) -> None:
        """Wait for a first worker, and refuse any that would compute differently."""
        with self._reporting():
            self._await_workers()
            releases = self.client.run(metadata.version, "tailwise", on_error="return")
        for worker, release in releases.items():
            if release != tailwise.__version__ and not isinstance(release, OSError):
                raise InvalidInputError(
                    f"The worker {worker} does not have tailwise {tailwise.__version__}; "
                    "install that release on the scheduler and on every worker.",
                    "worker_mismatch",
                )

    @contextmanager
    def mapping(
        self, work: Callable[[Any, Any], Any], common: Any, items: Sequence[Any]
    ) -> Iterator[Iterator[Any]]:
        """Give ``work(common, item)`` for each item, in order.

        ``common`` goes to each worker once, also to one that joins later.
        """
        name, futures = f"tailwise-{uuid.uuid4().hex}", []
        try:
            with self._reporting():
                self.client.register_plugin(_SharedValue(common), name=name)
                for n, item in enumerate(items):
                    futures.append(self.client.submit(_unpack, work, name, item, priority=-n))
            yield map(self.result, futures)
        finally:
            if self.client.status == "running":
                with suppress(OSError, ValueError):
                    self.client.cancel(futures)
                    self.client.unregister_worker_plugin(name)

    def as_joblib_backend(self) -> Any:
        """A context in which parallel calls through joblib run on the cluster."""
        return joblib.parallel_config(backend=_Backend(self))

    def result(self, future: Any) -> Any:
        """Wait for a task, for as long as there is a worker to run it."""
        with self._reporting():
            while not future.done():
                try:
                    future.exception(timeout=1)
                except TimeoutError:
                    self._await_workers()
        with self._reporting(of_task=True):
            return future.result()

    def _await_workers(self) -> None:
        deadline = time.monotonic() + _DESERTED_SECONDS
        while self.client.status == "running" and not self.client.nthreads():
            if time.monotonic() > deadline:
                raise UnavailableError(
                    f"The cluster at {self._address} has had no workers for {_DESERTED_SECONDS} "
                    "seconds; start some with `dask worker`.",
                    "cluster_unavailable",
                )
            time.sleep(0.2)

    @contextmanager
    def _reporting(self, *, of_task: bool = False) -> Iterator[None]:
        """Explain the cluster's failures. A task's own OSError is not one."""
        lost = (CancelledError,) if of_task else (CancelledError, OSError)
        try:
            yield
        except distributed.KilledWorker as error:
            raise UnavailableError(
                "Each worker that took this on died, perhaps for want of memory; see their logs.",
                "worker_died",
            ) from error
        except lost as error:
            raise UnavailableError(
                f"The cluster at {self._address} went away; try again once it is back.",
                "cluster_unavailable",
            ) from error


class _SharedValue(distributed.WorkerPlugin):
    """The scheduler keeps a plugin for new workers, whereas scattered data dies with its holder."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unpack(work: Callable[[Any, Any], Any], name: str, item: Any) -> Any:
    plugin: Any = distributed.get_worker().plugins[name]
    return work(plugin.content, item)


class _Backend(joblib.ParallelBackendBase):
    """joblib's own Dask backend would send the training rows again with every fold, and turn each
    tree of a fold's forest into a task. This one sends an argument once, and nests nothing.
    """

    supports_return_generator = True

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(nesting_level=0)
        self._cluster = cluster
        self._sent: dict[int, tuple[Any, Any]] = {}

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        # With one job joblib stays in this process.
        return 1 if n_jobs in (None, 1) else max(2, sum(self._cluster.client.nthreads().values()))

    def submit(self, batch: Any, callback: Any = None) -> Any:
        [(function, args, kwargs)] = batch.items
        sent = map(self._send, args)
        future = self._cluster.client.submit(_call, function, kwargs, *sent, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result(self, future: Any, timeout: float | None = None) -> list[Any]:
        return [self._cluster.result(future)]

    def stop_call(self) -> None:
        self._sent.clear()

    def _send(self, argument: Any) -> Any:
        if id(argument) not in self._sent:  # it is kept too, so that its id stays its own
            future = self._cluster.client.submit(pickle.loads, pickle.dumps(argument), pure=False)
            self._sent[id(argument)] = argument, future
        return self._sent[id(argument)][1]


def _call(function: Callable[..., Any], kwargs: dict[str, Any], *args: Any) -> Any:
    with joblib.parallel_config(backend="sequential"):
        return function(*args, **kwargs)
