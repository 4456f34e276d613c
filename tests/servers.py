"""Real, throw-away Redis and Postgres servers on free loopback ports, for tests and benchmarks."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import psycopg
import pytest
import redis

from tests.serving import wait_for

MEMORY = Path("/dev/shm")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    """Debian keeps Postgres's programs, and those for root, off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda folder: -float(folder.parent.name))
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, debian)]))
    assert found, f"{name} is not installed; scripts/test installs it"
    return found


class Daemon:
    """Use it in a `with` block. Inside, `stop` and `start` keep its port and its files."""

    user = parent_folder = None
    inside = ()
    """A command that runs its programs, as in a namespace."""

    def __enter__(self):
        # Not pytest's tmp_path, which another user could not enter.
        self.folder, self.port = Path(tempfile.mkdtemp(prefix="elude-test-", dir=self.parent_folder)), free_port()
        if self.user:
            shutil.chown(self.folder, self.user)
        self.prepare()
        return self.start()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        with (self.folder / "log").open("a") as log:
            command = [*self.inside, *self.command()]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder, user=self.user)
        wait_for(self._answers, what=type(self).__name__)
        return self

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(psycopg.OperationalError, redis.ConnectionError):
            self.ping()
            return True

    def stop(self):
        """Ends it as a crash would."""
        self.process.send_signal(signal.SIGCONT)
        self.process.send_signal(self.abrupt_end)
        self.process.wait(60)


class Redis(Daemon):
    """It saves nothing, so a restart wipes it. `url` suits ELUDE_BROKER_URL."""

    abrupt_end = signal.SIGKILL

    def prepare(self):
        self.password = secrets.token_hex(8)
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def command(self):
        return [
            program("redis-server"),
            "--bind",
            "127.0.0.1",
            "--save",
            "",
            "--requirepass",
            self.password,
            *self.ports(),
        ]

    def ports(self):
        return ["--port", str(self.port)]

    def ping(self):
        self.client.ping()


class SecureRedis(Redis):
    """Behind TLS, with a certificate of its own for 127.0.0.1, and with awkward characters in its password."""

    def prepare(self):
        self.password, self.certificate = f"{secrets.token_hex(8)};@/", self.folder / "certificate"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate"
        names = "-subj /CN=elude -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(["openssl", *request.split(), *names.split()], cwd=self.folder, check=True, capture_output=True)
        self.url = f"rediss://:{quote(self.password, safe=';')}@127.0.0.1:{self.port}/0?ssl_ca_certs={self.certificate}"
        self.client = redis.Redis.from_url(self.url)

    def ports(self):
        files = "--tls-cert-file certificate --tls-key-file key"
        return f"--port 0 --tls-port {self.port} --tls-auth-clients no {files}".split()


class Postgres(Daemon):
    abrupt_end = signal.SIGQUIT
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def __init__(self, *options, password=None):
        """`options` are the server's. Without any, it does not wait for the disk."""
        self.options, self.password = options or ("-c", "fsync=off"), password or secrets.token_hex(8)
        if not options and MEMORY.is_dir() and shutil.disk_usage(MEMORY).free > 2**31:
            self.parent_folder = MEMORY  # deleting its thousands of files from a disk takes seconds

    def prepare(self):
        (self.folder / "password").write_text(self.password)
        options = ["--username=elude", "--pwfile=password", "--auth=password", "--encoding=UTF8", "--no-locale"]
        command = [*self.inside, program("initdb"), "--pgdata=data", "--no-sync", *options]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)

    def command(self):
        options = ["-h", "127.0.0.1", "-p", str(self.port), "-k", "", *self.options]
        return [program("postgres"), "-D", "data", *options]

    def url_of(self, database):
        return f"postgresql://elude:{self.password}@127.0.0.1:{self.port}/{database}"

    def ping(self):
        psycopg.connect(self.url_of("postgres")).close()

    def new_database(self, name=None):
        """The ELUDE_DATABASE_URL of an empty database."""
        name = name or f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url_of("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url_of(name)


class PgBouncer(Daemon):
    """In transaction mode and otherwise as it comes, with two connections to `postgres` for each database."""

    abrupt_end, user = signal.SIGKILL, Postgres.user

    def __init__(self, postgres):
        self.postgres = postgres

    def prepare(self):
        (self.folder / "users").write_text(f'"elude" "{self.postgres.password}"')
        (self.folder / "settings").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.postgres.port}\n"
            f"[pgbouncer]\nlisten_addr=127.0.0.1\nlisten_port={self.port}\nunix_socket_dir=\nauth_file=users\n"
            "pool_mode=transaction\ndefault_pool_size=2\nserver_round_robin=1\n"
        )

    def command(self):
        return [program("pgbouncer"), "settings"]

    def leading_to(self, url):
        return url.replace(f":{self.postgres.port}/", f":{self.port}/")

    def ping(self):
        psycopg.connect(self.leading_to(self.postgres.url_of("postgres"))).close()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture
def redis_server():
    with Redis() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """An empty database of each kind in turn."""
    return f"sqlite:///{tmp_path}/elude.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")
