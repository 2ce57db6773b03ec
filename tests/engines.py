"""PostgreSQL, an S3 server, a Dask cluster and proxies on loopback, for tests and benchmarks."""

import json
import os
import shutil
import signal
import socket
import sys
import tempfile
import uuid
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from tests.serving import clean_environment, eventually, free_port

PASSWORD = "not-a-real-password"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# The gateway's two, then the rest.
_WEED_PORTS = [
    f"{part}port{kind}" for part in ("", "master.", "volume.", "filer.") for kind in ("", ".grpc")
]


class Engine:
    """A server that can be stopped, hung and started again, with its data in a folder."""

    stop_signal = signal.SIGKILL

    def __init__(self):
        # Not under pytest's own folder, which another user could not enter.
        self.folder = Path(tempfile.mkdtemp(prefix="tailwise-engine-"))
        self.port = free_port()
        self.process = None

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(self.stop_signal)
            self.process.wait(60)

    @contextmanager
    def refusing(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def hanging(self):
        self.process.suspend()
        family = [self.process, *self.process.children(recursive=True)]
        try:
            _signal_all(family, signal.SIGSTOP)
            yield
        finally:
            _signal_all(family, signal.SIGCONT)

    def _spawn(self, command, **how):
        with (self.folder / "log").open("a") as log:
            command = [str(word) for word in command]
            return psutil.Popen(command, cwd=self.folder, stdout=log, stderr=log, **how)

    def _await(self, condition):
        def holds():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            return condition()

        eventually(holds)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(Engine):
    stop_signal = signal.SIGQUIT  # no checkpoint, so that the next start recovers as from a crash

    def __init__(self):
        _need_extra("psycopg", "postgres")
        installed = [shutil.which("initdb"), *Path("/usr/lib/postgresql").glob("*/bin/initdb")]
        if not any(installed):
            pytest.skip("PostgreSQL's server is not installed")
        super().__init__()
        self._bin = Path(next(filter(None, installed))).resolve().parent
        self._as = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            self._as = {"user": "nobody"}
            shutil.chown(self.folder, "nobody")
        (self.folder / "password").write_text(PASSWORD)
        flags = ["-D", "data", "-U", "tailwise", "--pwfile=password", "-A", "scram-sha-256"]
        flags += ["--no-sync", "--no-locale", "-E", "UTF8"]
        code = self._spawn([self._bin / "initdb", *flags], **self._as).wait()
        assert code == 0, (self.folder / "log").read_text()

    def start(self):
        flags = ["-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""]
        self.process = self._spawn([self._bin / "postgres", *flags], **self._as)
        self._await(self._answers)

    def new_database(self):
        """The URL of an empty database."""
        name = f"d{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def url(self, database):
        return f"postgresql://tailwise:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def _execute(self, statement):
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _answers(self):
        import psycopg

        with suppress(psycopg.OperationalError):
            self._execute("SELECT 1")
            return True


class PgBouncer(Engine):
    """In transaction mode, with two sessions that it hands out in turn."""

    def __init__(self, postgres):
        self._program = _need_program("pgbouncer")
        super().__init__()
        self._postgres = postgres
        self.folder.chmod(0o755)
        (self.folder / "users").write_text(f'"tailwise" "{PASSWORD}"')
        (self.folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 2\nserver_round_robin = 1\n"
        )

    def start(self):
        user = {"user": "nobody"} if os.geteuid() == 0 else {}
        self.process = self._spawn([self._program, "ini"], **user)
        self._await(lambda: _listens(self.port))

    def new_database(self):
        return self._postgres.new_database().replace(f":{self._postgres.port}/", f":{self.port}/")


class Nginx(Engine):
    """With its defaults, under which Host is that of the server behind it."""

    def __init__(self, locations):
        self._program = _need_program("nginx")
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        temporary = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (self.folder / "conf").write_text(
            "daemon off; master_process off; pid pid; events {} "
            f"http {{ access_log off; {temporary} "
            f"server {{ listen 127.0.0.1:{self.port}; {locations} }} }}"
        )

    def start(self):
        self.process = self._spawn([self._program, "-p", self.folder, "-c", "conf", "-e", "stderr"])
        self._await(lambda: _listens(self.port))


class S3(Engine):
    """SeaweedFS. Only its S3 gateway is stopped and hung, since the rest is slow to start."""

    def __init__(self):
        _need_extra("s3fs", "s3")
        if not shutil.which("weed"):
            pytest.skip("SeaweedFS (`weed`) is not on PATH")
        super().__init__()
        self.environment = s3_environment(self.port)
        ports = {self.port}
        while len(ports) < len(_WEED_PORTS):
            ports.add(free_port())
        self._ports = dict(zip(_WEED_PORTS, [self.port, *ports - {self.port}], strict=True))
        self._backend = None
        keys = [{"accessKey": "tailwise", "secretKey": PASSWORD}]
        identity = {"name": "tailwise", "credentials": keys, "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def start(self):
        ports = self._ports
        if not self._backend:
            flags = {"ip": "127.0.0.1", "dir": self.folder, "master.telemetry": "false"}
            flags |= {"master.raftHashicorp": "true", "master.electionTimeout": "1s"}
            flags |= {"master.volumeSizeLimitMB": 256, "volume.max": 32, "volume.minFreeSpace": 0}
            flags |= {"filer": "true", "filer.localSocket": "filer.sock"}
            self._backend = self._weed("server", flags | {k: ports[k] for k in _WEED_PORTS[2:]})
        flags = {"filer": f"127.0.0.1:{ports['filer.port']}.{ports['filer.port.grpc']}"}
        flags |= {"config": "s3.json", "localSocket": "s3.sock", "port.iceberg": 0}
        self.process = self._weed("s3", flags | {k: ports[k] for k in _WEED_PORTS[:2]})
        self._await(self._has_bucket)

    def await_writes(self):
        """SeaweedFS takes one file, and then holds the next until it is 15 seconds old."""
        with environment(self.environment):
            for _ in range(2):
                self.filesystem().pipe_file("tailwise/ready", b"ready")

    def new_store(self):
        return f"s3://tailwise/{uuid.uuid4().hex}"

    def filesystem(self):
        import s3fs

        return s3fs.S3FileSystem(
            endpoint_url=self.environment["AWS_ENDPOINT_URL"],
            key="tailwise",
            secret=PASSWORD,
            use_listings_cache=False,
        )

    def _weed(self, role, flags):
        words = (f"-{name}={value}" for name, value in flags.items())
        command = ["weed", "-logtostderr", role, "-ip.bind=127.0.0.1", *words]
        return self._spawn(command, env={"PATH": os.environ["PATH"]})

    def _has_bucket(self):
        if _listens(self.port):
            with suppress(OSError), environment(self.environment):
                self.filesystem().makedirs("tailwise", exist_ok=True)
                return True
        return False

    def __exit__(self, *_):
        if self._backend:
            self._backend.kill()
            self._backend.wait()
        super().__exit__()
        for port in self._ports.values():  # it puts these in /tmp, whatever it is told
            for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                leftover.unlink()


class Dask(Engine):
    """A scheduler, and workers of one process and one thread each."""

    def __init__(self, n_workers):
        _need_extra("distributed", "dask")
        super().__init__()
        self.address = f"tcp://127.0.0.1:{self.port}"
        self.workers = []
        self._n_workers = n_workers

    def start(self):
        self.process = self._dask("scheduler", "--port", self.port)
        for _ in range(self._n_workers):
            self.add_worker()
        self._await(lambda: _listens(self.port))
        self.await_workers()

    def add_worker(self, *flags):
        flags = ("--nthreads", 1, "--no-nanny", "--local-directory", self.folder, *flags)
        self.workers.append(self._dask("worker", self.address, *flags))

    def await_workers(self):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        with self.client() as client:
            eventually(lambda: len(client.nthreads()) == len(self.workers))

    def client(self):
        import distributed

        return distributed.Client(self.address, set_as_default=False)

    def stop(self):
        _signal_all(self.workers, signal.SIGKILL)
        psutil.wait_procs(self.workers)
        super().stop()

    def _dask(self, role, *flags):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *flags]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        return self._spawn(command, env=clean_environment() | ONE_THREAD)


def s3_environment(port):
    """Dummy credentials and a loopback endpoint, with every other source of either turned off."""
    return {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "tailwise",
        "AWS_SECRET_ACCESS_KEY": PASSWORD,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


@contextmanager
def environment(variables):
    """Set these variables, and unset all other AWS_* and TAILWISE_* ones."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "TAILWISE_"))]:
            patch.delenv(name)
        for name, value in variables.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as engine:
        yield engine


@pytest.fixture(scope="session")
def s3():
    with S3() as engine:
        yield engine


@pytest.fixture
def shared(postgres, s3):
    """The settings of an empty store on PostgreSQL and S3."""
    s3.await_writes()
    with environment(s3.environment):
        yield {"store": s3.new_store(), "database_url": postgres.new_database()}


def _need_extra(module, extra):
    if not find_spec(module):
        pytest.skip(f"tailwise's `{extra}` extra is not installed")


def _need_program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(
        f"{name} is not installed"
    )


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _signal_all(processes, how):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(how)
