"""Input past a limit is refused at once by a server that has far too little memory to hold it."""

import io
import resource
import socket
import struct
import zipfile
from pathlib import Path

import pytest

import elude
from elude.results.files.packing import npy
from tests.bundling import bundle_of, changed, files_in, packed
from tests.serving import Server
from tests.specs import small_world

MiB, GiB = 2**20, 2**30
SPARE_BYTES = 128 * MiB


@pytest.fixture(scope="module")
def bundle():
    return bundle_of(elude.run(small_world(20), threads=1))


@pytest.fixture(scope="module")
def capped(tmp_path_factory, bundle):
    with Server(tmp_path_factory.mktemp("capped"), ELUDE_CONCURRENCY=1) as server:
        run_id = server.http.post("/api/bundles", content=bundle).json()["runs"][0]  # loads all that an import needs
        server.http.delete(f"/api/runs/{run_id}")
        status = dict(line.split(":") for line in Path(f"/proc/{server.process.pid}/status").read_text().splitlines())
        cap = int(status["VmData"].split()[0]) * 1024 + SPARE_BYTES
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))
        yield server


@pytest.fixture(autouse=True)
def little_work(capped):
    """Processor time, which unlike the clock does not depend on what else is running."""

    def ticks():
        return sum(map(int, Path(f"/proc/{capped.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]))

    before = ticks()
    yield
    assert ticks() - before < 100
    assert capped.get("/api/runs") == []


@pytest.mark.parametrize(
    ("path", "status", "limit"),
    [("/api/runs", 413, "limit of 4 MiB"), ("/views/spec", 413, "limit of 4 MiB"), ("/api/bundles", 507, "disk")],
)
def test_a_long_body_is_refused_before_it_is_sent(capped, path, status, limit):
    head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {capped.token}\r\nConnection: close\r\n"
    with socket.create_connection(("127.0.0.1", capped.port), timeout=60) as connection:
        connection.sendall(f"{head}Content-Length: {2**60}\r\n\r\n".encode())
        answer = connection.makefile().read()
    assert answer.startswith(f"HTTP/1.1 {status}")
    assert limit in answer


def test_a_body_of_unstated_length_is_cut_off(capped):
    answer = capped.http.post("/api/runs", content=(b" " * MiB for _ in range(6)))
    assert (answer.status_code, answer.json()["detail"]) == (413, "the body is larger than the limit of 4 MiB")


def claiming(files, sizes):
    """A zip file whose index gives other unpacked sizes for the files with these endings."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        for entry in archive.infolist():
            entry.file_size = next(
                (size for end, size in sizes.items() if entry.filename.endswith(end)), entry.file_size
            )
    return buffer.getvalue()


def many_files(_):
    entry = struct.pack("<4s6H3L5H2L", b"PK\1\2", *[0] * 9, 1, *[0] * 6) + b"x"
    return entry * 400_000 + struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 0, 0, len(entry) * 400_000, 0, 0)


def huge_array(header):
    end = header.index(b"\n")
    return header[:end].replace(b"'shape': (", b"'shape': (99999999")[:end] + header[end:]


def one_vast_strategy(bundle):
    header = next(npy("<f8", (2, GiB // 8), []))
    return claiming(
        files_in(changed(bundle, "strategies.npy", lambda _: header)), {"strategies.npy": len(header) + 2 * GiB}
    )


def tightly(bundle):
    return packed(files_in(bundle), zipfile.ZIP_DEFLATED)


BOMBS = {
    "the bundle would unpack": lambda bundle: claiming(files_in(bundle), {"metrics.npy": 100 * GiB}),
    "metrics.npy: it is not the array": lambda bundle: claiming(files_in(bundle), {"metrics.npy": GiB}),
    "checkpoint.npz would unpack": lambda bundle: claiming(files_in(bundle), {"checkpoint.npz": GiB}),
    "bundle.json would unpack": lambda _: packed({"bundle.json": bytes(70 * MiB)}, zipfile.ZIP_DEFLATED),
    "run.json would unpack": lambda bundle: tightly(
        changed(bundle, "run.json", lambda _: b"[" + b"0," * 10**7 + b"0]")
    ),
    "strategies.npy would unpack": one_vast_strategy,
    "CRC": lambda _: claiming({"bundle.json": bytes(SPARE_BYTES + 32 * MiB)}, {"bundle.json": 100}),
    "more files": many_files,
    "not the array": lambda bundle: changed(bundle, "strategies.npy", huge_array),
    "run.json": lambda bundle: changed(bundle, "run.json", lambda _: "[" * 1_000_000),
    "events.jsonl": lambda bundle: changed(bundle, "events.jsonl", lambda _: b"[" + b"[]," * 5_000_000 + b"[]]"),
    "bundle.json": lambda bundle: changed(bundle, "bundle.json", lambda _: b"[" + b"[]," * 5_000_000 + b"[]]"),
}


@pytest.mark.parametrize("cause", BOMBS)
def test_a_bundle_past_a_limit_is_refused(capped, bundle, cause):
    answer = capped.http.post("/api/bundles", content=BOMBS[cause](bundle))
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
