import json
import os
import pty
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress

import pytest

import elude
from elude_cli.serve import _listen
from tests.cluster.harness import PLUGIN, BrakedRun
from tests.serving import ELUDE, Server, environment, run_cli, wait_for
from tests.specs import endless_world, small_world


def written(folder, spec):
    path = folder / "spec.json"
    path.write_text(json.dumps(spec))
    return path


def shown_on(screen):
    shown = b""
    with suppress(OSError):  # how a terminal says that its program has ended
        while piece := os.read(screen, 4096):
            shown += piece
    return shown


def test_run_and_submit_give_the_digest_of_elude_run(server, tmp_path):
    spec = written(tmp_path, small_world(seed=0))
    local = json.loads(run_cli("run", spec, "--json", ELUDE_DATA=tmp_path / "unused").stdout)
    remote = json.loads(server.cli("submit", spec, "--watch", "--json").stdout)
    assert local["digest"] == remote["digest"] == elude.run(spec).digest
    assert not (tmp_path / "unused").exists()


def test_run_shows_a_progress_bar_on_a_terminal(tmp_path):
    screen, terminal = pty.openpty()
    command = [*ELUDE, "run", written(tmp_path, small_world())]
    with subprocess.Popen(command, env=environment(TERM="xterm"), stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        shown = shown_on(screen)
        assert b"regret" in process.stdout.read()
    assert b"30/30" in shown


def test_submit_ls_show_and_cancel_find_server_and_token_by_themselves(server, tmp_path):
    name = "[bold]red\x1b[31m"
    run_id = server.cli("submit", written(tmp_path, endless_world() | {"name": name})).stdout.strip()
    assert server.cli("cancel", run_id).stdout.split() == [run_id, "cancelled"]
    for shown in (server.cli("ls", run_id).stdout, server.cli("show", run_id).stdout):
        assert "cancelled" in shown
        assert "[bold]red\\x1b[31m" in shown
    assert server.cli("token").stdout.strip() == server.token


@pytest.mark.parametrize("command", ["run", "submit"])
def test_a_bad_spec_exits_with_2_and_names_line_field_and_fix(server, tmp_path, command):
    (tmp_path / "spec.yaml").write_text("problem:\n  kind: world\n  agnets: 3\n")
    done = server.cli(command, tmp_path / "spec.yaml")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "elude: line 3, problem.agnets: unknown setting; did you mean 'agents'?\n"


def test_other_mistakes_get_one_line(server, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        mistakes = {
            "already in use": (1, run_cli("serve", "--port", busy.getsockname()[1], ELUDE_DATA=tmp_path)),
            "elude serve": (1, server.cli("ls", ELUDE_URL=f"127.0.0.1:{deaf.getsockname()[1]}")),
            "token": (1, server.cli("ls", ELUDE_TOKEN="wrong")),
            "nothing": (2, server.cli("show", "nothing")),
            "cannot read": (2, run_cli("run", tmp_path / "absent.yaml")),
        }
    for words, (status, done) in mistakes.items():
        assert (done.returncode, len(done.stderr.splitlines())) == (status, 1), done
        assert words in done.stderr


def test_ctrl_c_stops_the_server_under_a_viewer_and_run_and_watching_carry_on(tmp_path):
    server = Server(tmp_path, *PLUGIN).start()
    run = BrakedRun(server, tmp_path / "run")
    command, variables = [*ELUDE, "show", run.id, "--watch"], environment(TERM="xterm", COLUMNS=200, **server.settings)
    screen, terminal = pty.openpty()
    with (
        subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=terminal) as watcher,
        ExitStack() as stack,
    ):
        stack.callback(watcher.kill)
        os.close(terminal)
        wait_for(lambda: b"running" in os.read(screen, 65536))
        with server.http.stream("GET", f"/api/runs/{run.id}/stream") as viewer:
            lines = viewer.iter_lines()
            next(line for line in lines if line.startswith("id: ") and line != "id: 0")
            server.process.send_signal(signal.SIGINT)
            assert "event: end" not in list(lines)
        assert server.stop() == 0
        assert "Traceback" not in server.log.read_text()
        wait_for(lambda: b"trying again" in os.read(screen, 65536))
        with server:
            run.finish()
            shown_on(screen)
            assert watcher.wait() == 0
            assert run.now()["digest"] in watcher.stdout.read().decode()


def test_answers_do_not_wait_for_acknowledgements():
    with (
        _listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_the_demo_is_submitted_once_on_loopback(tmp_path):
    server = Server(tmp_path, "--demo")
    for _ in range(2):
        with server:
            (run,) = server.get("/api/runs")
            assert server.url.startswith("http://127.0.0.1:")
            assert [phase["iterations"] for phase in run["spec"]["problem"]["phases"]] == [1000] * 5


def test_accents_work_where_the_locale_is_ascii(server, tmp_path):
    locale = {"LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    (tmp_path / "cour intérieure.txt").write_text(".F")
    problem = {"kind": "maze", "map_file": "cour intérieure.txt", "blocks": 1, "runs": 2}
    spec = written(tmp_path, {"name": "Élan à deux", "problem": problem})
    assert "Élan à deux" in run_cli("run", spec, "--out", tmp_path / "été", **locale).stdout
    run_id = server.cli("submit", spec, **locale).stdout.strip()
    server.wait(run_id)
    assert run_id in server.cli("ls", "élan à", **locale).stdout
