import os
import subprocess
import sys

import pytest

STAGES = """
from elude.kernels.compiling import stage

@stage
def bump(x):
    return x + {}
"""
MAIN = """
import sys
from pathlib import Path
from elude.kernels.compiling import Compiler
from stages import bump

compiled = Compiler(Path(__file__).parent)

def scaling(factor):
    def kernel(x):
        return factor * bump(x)
    return compiled(kernel, factor, _nrt=False)

kernels = [scaling(int(factor)) for factor in sys.argv[1:]]
print(*(kernel(1) for kernel in kernels), "compiled", sum(len(kernel.stats.cache_misses) for kernel in kernels))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "stages.py").write_text(STAGES.format(1))
    (tmp_path / "main.py").write_text(MAIN)

    def start(*factors, cache="cache"):
        command = [sys.executable, "-B", tmp_path / "main.py", *map(str, factors)]
        environment = os.environ | {"ELUDE_CACHE": str(tmp_path / cache)}
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)

    return start


def output(process):
    return process.communicate()[0].strip()


def test_kernels_are_compiled_once_until_a_stage_is_edited(start, tmp_path):
    at_once = [start(10), start(10), start(100)]
    assert [output(process).split()[0] for process in at_once] == ["20", "20", "200"]
    assert output(start(10, 100)) == "20 200 compiled 0"
    assert {path.name for path in tmp_path.iterdir()} == {"stages.py", "main.py", "cache"}

    (tmp_path / "stages.py").write_text(STAGES.format(2))
    assert output(start(10)) == "30 compiled 1"


def test_a_damaged_kernel_is_rebuilt(start, tmp_path):
    factors, right = range(1, 7), "2 4 6 8 10 12"
    assert output(start(*factors)) == f"{right} compiled 6"
    whole, flipped, zeroed, cut, emptied, swapped = (tmp_path / "cache" / "kernels").iterdir()
    content = bytearray(flipped.read_bytes())
    content[len(content) // 2] ^= 1
    flipped.write_bytes(content)
    with zeroed.open("r+b") as file:
        file.seek(512)
        file.write(bytes(4096))
    os.truncate(cut, 100)
    os.truncate(emptied, 0)
    swapped.write_bytes(whole.read_bytes())
    assert output(start(*factors)) == f"{right} compiled 5"
    assert output(start(*factors)) == f"{right} compiled 0"


def test_a_cache_that_cannot_be_written_only_costs_time(start):
    assert output(start(10, cache="main.py")) == "20 compiled 1"
