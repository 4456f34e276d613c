"""The hash of outside code changes with whatever could change its results, and with nothing of where it runs."""

import ctypes
import json
import subprocess
import sys

import pytest

import elude
from elude import kinds
from elude.core.sources.files import Text
from elude.core.sources.loaded import hash_of_package
from elude.core.sources.values import UNKNOWN, hash_of_value
from elude.statistics.grouping import group_runs
from tests.serving import environment, run_cli

SCRIPT = """
import dataclasses, enum, functools, logging, re, threading
import numba, numpy as np, elude

RATE, TABLE, WORDS, UNUSED = 2, np.arange(10_000.0), {"a", "b", "c"}, 1
LOCK, LOG, PATTERN = threading.Lock(), logging.getLogger("x"), re.compile("a+")

class Mode(enum.Enum):
    FAST = 1

@dataclasses.dataclass
class Model:
    weight: float
    offset = 5
    @property
    def twice(self): return 2 * self.weight
    @functools.cached_property
    def thrice(self): return 3 * self.weight
    @staticmethod
    def flat(): return 11

@functools.cache
def cached(x): return x + 13

@numba.njit
def compiled(x): return x * 17

def scaled(by, model=Model(7)):
    def f(x, power=3):
        inner = [RATE * TABLE[5000] for _ in WORDS]
        return by, model, inner, cached, compiled, partial, LOCK, LOG, PATTERN, Mode, np.sin(x), x.UNUSED
    return f

partial = functools.partial(np.maximum, 19)

class Mine(elude.Problem):
    kind = "mine"
    class Settings(elude.Settings):
        iterations: int = 23
    evaluate = scaled(29)
"""
EDITS = [
    *[(number, "0") for number in ("= 2,", "(7)", "= 5", "2 *", "3 *", "11", "13", "17", "19", "29", "=3", "= 1\n\n@")],
    ("arange(10_000.0)", "arange(10_000.0) * (np.arange(10_000) != 5000)"),
    ('"c"', '"d"'),
    ("a+", "a*"),
    ("np.sin", "np.cos"),
    ("np.maximum", "np.minimum"),
]


def hash_of_cell(text):
    exec(text, namespace := {"__name__": "__main__"})
    return hash_of_value(namespace["Mine"])


def test_a_notebooks_class_changes_with_all_that_it_refers_to():
    hashes = [hash_of_cell(SCRIPT)]
    for old, new in EDITS:
        assert SCRIPT.count(old) == 1, old
        new = old.replace(next(filter(str.isdigit, old)), "9") if new == "0" else new
        hashes.append(hash_of_cell(SCRIPT.replace(old, new)))
    assert len(set(hashes)) == len(hashes)
    assert not any(each.startswith(UNKNOWN) for each in hashes)
    assert hash_of_cell("\n# a comment" + SCRIPT.replace('"c"}, 1', '"c"}, 2')) == hashes[0]


def test_a_scripts_hash_is_the_same_in_another_process():
    command = [sys.executable, "-c", f"{SCRIPT}\nfrom {hash_of_value.__module__} import *\nprint(hash_of_value(Mine))"]
    done = subprocess.run(command, env=environment(PYTHONHASHSEED=7), capture_output=True, text=True)
    assert done.stdout.strip() == hash_of_cell(SCRIPT), done.stderr


@pytest.fixture
def modules(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    before = set(sys.modules)
    yield tmp_path
    for name in set(sys.modules) - before:
        if str(tmp_path) in str(getattr(sys.modules[name], "__file__", "")):
            del sys.modules[name]


def test_a_loose_module_counts_as_it_is_in_memory_and_on_disk(modules):
    (modules / "loose_model.py").write_text("rate = 1\n")

    def lazy(x):
        import loose_model

        return loose_model.rate

    hashes = [hash_of_value(lazy)]
    (modules / "loose_model.py").write_text("rate = 22\n")
    hashes.append(hash_of_value(lazy))
    for rate in (3, 4):
        __import__("loose_model").rate = rate
        hashes.append(hash_of_value(lazy))
    assert len(set(hashes)) == 4


def test_a_files_hash_covers_what_it_imports_however_indirectly(modules):
    files = {
        "first.py": "def f():\n    from loose_package.inner import g\n",
        "loose_package/__init__.py": "",
        "loose_package/inner.py": "import importlib, json, pytest\nimportlib.import_module('last')\n",
        "last.py": "import first\n",
        "unrelated.py": "",
    }
    (modules / "loose_package").mkdir()
    for name, text in files.items():
        (modules / name).write_text(text)

    def hashed():
        (text := Text()).add_import("first")
        return text.hash

    for name, text in files.items():
        before = hashed()
        (modules / name).write_text(f"{text}x = 1\n")
        assert (hashed() == before) == (name == "unrelated.py")


def test_a_packages_hash_covers_its_text_and_the_tables_that_it_loaded(modules):
    hashes = set()
    for text, data in (("", "[1]"), ("x = 1", "[1]"), ("", "[2]"), ("", "[1]")):
        (modules / "cities.json").write_text(data)
        lines = ["import json, pathlib, time", "BEGAN = time.time()", text]
        lines.append("CITIES = json.loads(pathlib.Path(__file__).with_name('cities.json').read_text())")
        (modules / "tour.py").write_text("\n".join(lines))
        sys.modules.pop("tour", None)
        __import__("tour")
        hashes.add(hash_of_package.__wrapped__("tour"))
    assert len(hashes) == 3


def test_a_function_is_reused_and_pooled_only_while_it_is_the_same(tmp_path, monkeypatch):
    monkeypatch.setattr(kinds.problems, "_added", {})
    calls, held = [], [0]

    @elude.fitness([(0, 1)])
    def counted(x):
        calls.append(1)
        return x[0] if held[0] else -x[0]

    def run(seed=1):
        before, spec = len(calls), {"seed": seed, "problem": {"kind": "counted", "iterations": 10}, "learner": "pso"}
        return elude.run(spec, out=tmp_path), len(calls) > before

    (first, _), (second, _) = run(), run(2)
    assert not run()[1], "what it changes itself is no edit"
    held[0] = 1
    edited, computed = run()
    assert (computed, edited.digest != first.digest) == (True, True)
    assert sorted(len(group.members) for group in group_runs([first, second, edited])) == [1, 2]
    held[0] = ctypes.pointer(ctypes.c_int())
    assert [run()[1], run()[1]] == [True, True], "a pointer cannot be looked into"


PLUGIN = """
import elude, helper

@elude.fitness([(0, 1)])
def slope(x):
    return helper.SIGN * x[0]
"""


def test_editing_what_a_plug_in_imports_computes_every_seed_again(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (tmp_path / "s.json").write_text('{"seed": 1, "problem": {"kind": "slope", "iterations": 10}, "learner": "pso"}')
    notes = []
    for sign, seeds in ((1, 1), (1, 2), (-1, 3)):
        (tmp_path / "helper.py").write_text(f"SIGN = {sign}")
        options = "--plugin", "mine.py", "--out", "out", "--set", f"sweep.seeds={seeds}", "--json"
        notes.append((done := run_cli("run", "s.json", *options, cwd=tmp_path)).stderr)
    assert notes == ["", "1 of 2 runs had finished in out already.\n", ""]
    assert json.loads(done.stdout)["table"][0]["measures"]["final"]["mean"] <= 0
    assert len(list(tmp_path.glob("out/runs/*"))) == 5
