"""Compiled kernels in a fresh process."""

import subprocess
import sys

import elude
from tests.serving import environment
from tests.specs import small_world

SPECS = [
    small_world(10),
    {"seed": 1, "problem": {"kind": "moving-peaks", "environments": 2, "change_every": 300}},
    {"seed": 1, "problem": {"kind": "maze", "blocks": 2, "runs": 3}},
]
KERNEL = """
import time
from pathlib import Path
from elude.core.driving import working_time
from elude.kernels.compiling import Compiler

@Compiler(Path(__file__))
def hashed(text):
    return hash(text)

wall, work = time.monotonic(), working_time()
print(hashed("a") == hash("a"), len(hashed.stats.cache_misses), working_time() - work < (time.monotonic() - wall) / 2)
"""


def printed(code, **options):
    return subprocess.check_output([sys.executable, "-B", "-c", code], text=True, **options).split()


def test_cached_kernels_run_without_the_compiler_s_imports():
    digests = [elude.run(spec).digest for spec in SPECS]
    code = f"import elude, sys; print(*(elude.run(s).digest for s in {SPECS}), 'numba.np.linalg' in sys.modules)"
    assert printed(code) == [*digests, "False"]


def test_a_kernel_compiles_off_the_clock_and_loads_with_its_symbols_until_it_moves(tmp_path):
    options = {"cwd": tmp_path, "env": environment(ELUDE_CACHE=tmp_path)}
    (first := tmp_path / "first.py").write_text(KERNEL)
    assert printed("import first", **options) == ["True", "1", "True"]
    assert printed("import first", **options)[:2] == ["True", "0"]
    first.rename(tmp_path / "second.py")
    assert printed("import second", **options)[:2] == ["True", "1"]
