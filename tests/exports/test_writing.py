"""A write that fails harms no earlier file."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from elude.core.errors import InputError
from elude.results.files.disk import write_file, write_files


def failing():
    yield b"half"
    raise ZeroDivisionError


@pytest.mark.parametrize("name", ["file", "link"])
def test_a_file_is_replaced_whole_or_not_at_all(tmp_path, name):
    (file := write_file([b"older"], tmp_path / "file")).chmod(0o600)
    (tmp_path / "link").symlink_to("file")
    with pytest.raises(ZeroDivisionError):
        write_file(failing(), tmp_path / name)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"older"] * 2
    write_file([b"newer"], tmp_path / name)
    assert (file.read_bytes(), file.stat().st_mode & 0o777, (tmp_path / "link").is_symlink()) == (b"newer", 0o600, True)


@pytest.mark.parametrize("broken", ["a", "b"])
def test_files_that_belong_together_are_replaced_together(tmp_path, broken):
    write_files({tmp_path / name: [b"older"] for name in "ab"})
    with pytest.raises(ZeroDivisionError):
        write_files({tmp_path / name: failing() if name == broken else [b"newer"] for name in "ab"})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"older"] * 2


def test_data_is_on_the_disk_before_it_replaces_a_file(tmp_path, monkeypatch):
    file, seen = write_file([b"older"], tmp_path / "file"), []
    monkeypatch.setattr(os, "fsync", lambda draft: seen.append((os.fstat(draft).st_size, file.read_bytes())))
    write_file([b"new"], file)
    assert seen == [(3, b"older")]


def test_sigterm_during_a_write_leaves_no_draft(tmp_path):
    file = write_file([b"older"], tmp_path / "file")
    program = f"""
import os
from elude.results.files.disk import write_file
write_file((os.kill(os.getpid(), {signal.SIGTERM:d}) or b"piece" for _ in range(1000)), {str(file)!r})
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGTERM
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"older"]


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(pipe.read_bytes)
        write_file([b"through"], pipe)
    assert (reading.result(), pipe.is_fifo()) == (b"through", True)


def test_standard_output_is_written_to_wherever_it_leads(tmp_path):
    command = [sys.executable, "-c", "from elude.results.files.disk import *; write_file([b'new'], '/dev/stdout')"]
    assert subprocess.run(command, capture_output=True).stdout == b"new"
    with write_file([b"old "], tmp_path / "log").open("ab") as log:
        subprocess.run(command, stdout=log, check=True)
    assert (tmp_path / "log").read_bytes() == b"old new"


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    for path in (tmp_path / "loop", tmp_path / "absent/file", tmp_path):
        with pytest.raises(InputError, match=f"cannot write {path}"):
            write_file([b""], path)
