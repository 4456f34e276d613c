"""Sweeps and runs from programs as people write them, each in a process of its own."""

import json
import signal
import subprocess
import sys

import pytest

from tests.serving import ELUDE, environment, wait_for

PRELUDE = """
import ctypes, os, threading, time
import numpy as np
import elude

def sweep(problem, threads=2, **more):
    block = {"kind": problem, "iterations": 10} if isinstance(problem, str) else problem
    spec = {"seed": 1, "problem": block, "learner": "pso", "sweep": {"seeds": 2} | more}
    return elude.run(spec, threads=threads)

def digests(result):
    assert result.status == "finished", result.members
    return [member.digest for member in result.members]

def processes(result):
    return {run.metrics["best"][0] for run in result.runs}
"""
WITH_A_THREAD = "threading.Thread(target=time.sleep, args=[999], daemon=True).start()\n"


def run_script(folder, text):
    """It has no guard for `__main__`."""
    (folder / "script.py").write_text(PRELUDE + text)
    plain = {name: value for name, value in environment().items() if not name.endswith("_NUM_THREADS")}
    done = subprocess.run(
        [sys.executable, folder / "script.py"], env=plain, capture_output=True, text=True, timeout=150
    )
    assert done.returncode == 0, done.stderr
    return done


def test_a_sweep_after_openmp_has_been_used(tmp_path):
    run_script(
        tmp_path,
        """
os.environ["OMP_WAIT_POLICY"] = "passive"

def team():
    library, members = ctypes.CDLL("libgomp.so.1"), []
    body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(members.append)
    library.GOMP_parallel(body, None, 2, 0)  # as `#pragma omp parallel num_threads(2)`
    return len(members), library.omp_get_max_threads()

@elude.fitness([(0, 1)])
def summed(x):
    values = np.random.default_rng(0).random(12_000) * x[0]
    return values @ values + sum(team())

before = team()
alone = elude.run({"seed": 1, "problem": {"kind": "summed", "iterations": 10}, "learner": "pso"}).digest
assert digests(sweep("summed")) == digests(sweep("summed", threads=1))
assert digests(sweep("summed"))[0] == alone
assert team() == before and "OMP_NUM_THREADS" not in os.environ
""",
    )


def test_fresh_children_run_a_scripts_own_code_as_it_is_now(tmp_path):
    (tmp_path / "model.py").write_text("rate, scale = 0, 1\ndef simulate():\n    return rate * scale\n")
    run_script(
        tmp_path,
        WITH_A_THREAD
        + """
import gymnasium, model, elude.kinds
from elude.learners.pso import Pso

elude.fitness([(0, 1)], kind="where")(lambda x: os.getpid())
children = processes(sweep("where"))
assert os.getpid() not in children

@elude.fitness([(0, 1)])
def modelled(x):
    model.rate = x[0]
    return model.simulate() + offset

seen = []
for model.scale, offset in ((2, 0), (3, 0), (3, 1)):
    seen.append(digests(sweep("modelled")))
    assert seen[-1] == digests(sweep("modelled", threads=1))
assert len(set(map(tuple, seen))) == 3

@elude.kinds.learners.add
class Fragile(Pso):
    kind = "fragile"
    class Settings(Pso.Settings):
        crash: bool = False
    def ask(self):
        if self.settings.crash:
            ctypes.string_at(0)
        return super().ask()

class Tap(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)
    def reset(self, seed=None, options=None): return 0, {}
    def step(self, action): return 0, float(os.getpid()), True, False, {}

gymnasium.register("Tap-v0", "__main__:Tap")
assert os.getpid() not in processes(sweep({"kind": "gym", "env": "Tap-v0", "phases": [{"iterations": 1}]}))
assert processes(sweep("where")) & children, "they are kept for later sweeps"

grid = {"learner": [{"kind": "fragile", "crash": crash} for crash in (False, True)]}
sound, crashed = sweep("where", seeds=1, grid=grid).members
assert sound.digest and "Segmentation fault" in crashed.error and "script.py, line" in crashed.error, crashed
""",
    )


def test_what_cannot_be_sent_runs_in_this_process(tmp_path):
    done = run_script(
        tmp_path,
        WITH_A_THREAD
        + """
lock = threading.Lock()

@elude.fitness([(0, 1)])
def locked(x):
    with lock:
        return os.getpid()

assert processes(sweep("locked")) == {os.getpid()}
""",
    )
    assert "runs in this process" in done.stderr


def test_a_sweep_does_with_the_files_that_it_may_open(tmp_path):
    run_script(
        tmp_path,
        """
import resource
resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
elude.fitness([(0, 1)], kind="where")(lambda x: os.getpid())
sweep("where", threads=1)  # loads the learner's kernel, once for all
result = sweep("where", threads=32, seeds=32)
assert len(digests(result)) == 32 and len(processes(result) - {os.getpid()}) > 4
""",
    )


def test_an_interrupted_generation_of_many_minutes_stops_computing(tmp_path):
    run_script(
        tmp_path,
        """
import signal
problem = {"kind": "world", "phases": [{"tasks": "grazing", "iterations": 1}]}
elude.run({"problem": problem, "learner": "pso"})
slow = {"problem": problem | {"steps": 30_000, "worlds": 16}, "learner": {"kind": "pso", "particles": 5000}}
for spec, threads in ((slow, 1), (slow, 2), (slow | {"sweep": {"seeds": 2}}, 2)):
    threading.Timer(0.4, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        elude.run(spec, threads=threads)
    except KeyboardInterrupt:
        spent = -1
        while time.process_time() > spent + 0.002:
            spent = time.process_time()
            time.sleep(0.2)
    else:
        raise AssertionError("it was not interrupted")
""",
    )


STUCK = """
import os, pathlib, elude

@elude.fitness([(0, 1)])
def stuck(x):
    pathlib.Path(f"{os.getpid()}.pid").touch()
    return sum(range(10**15))  # holds the interpreter's lock, and never looks for a signal
"""


@pytest.mark.parametrize(("runs", "how"), [(1, signal.SIGINT), (2, signal.SIGINT), (2, signal.SIGKILL)])
def test_nothing_outlives_a_command_that_is_stopped_inside_a_compiled_call(tmp_path, runs, how):
    (tmp_path / "stuck.py").write_text(STUCK)
    sweep = {"sweep": {"seeds": runs}} if runs > 1 else {}
    (tmp_path / "s.json").write_text(json.dumps({"problem": "stuck", "learner": "pso"} | sweep))
    command = [*ELUDE, "run", "s.json", "--plugin", "stuck.py", "--threads", "2"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(TMPDIR=tmp_path), stderr=subprocess.PIPE) as process:
        try:
            wait_for(lambda: len(list(tmp_path.glob("*.pid"))) == runs)
            process.send_signal(how)
            # The pipe closes only when the children, which share it, are gone too.
            assert b"Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()
