"""The same bits at every vector width and on every processor that this machine can stand in for."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from llvmlite import binding

from elude.kernels.width import WIDTH
from tests.world.digests import digests

PINNED = {
    "paper": "6f41188267b74d08",
    "crowded": "984bfe0999e0fa9b",
    "large": "97520a90fb1d2509",
    "changed": "a782c8b70a7d1369",
}
"""If these change, results have changed, and the engine version must rise."""

FEATURES = binding.get_host_cpu_features()
TARGETS = {
    4: {"NUMBA_CPU_NAME": "generic"},
    8: {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+fma"}
    if FEATURES.get("avx2")
    else {"ELUDE_LANES": "8"},
    16: {} if FEATURES.get("avx512bw") else {"ELUDE_LANES": "16"},
}
CROSS = {
    4: (("aarch64-unknown-linux-gnu", "neoverse-n1"), r"fmla\s+v\d+\.4s"),
    16: (("x86_64-unknown-linux-gnu", "skylake-avx512"), r"(?s)andq\s+\$-64, %rsp.*vpmaddwd\s+%zmm"),
}
"""The processor that each width is also compiled for, and what shows that its vectors and its stack are used well."""


def test_results_are_those_of_this_engine_version():
    assert digests() == PINNED


@pytest.mark.parametrize("width", [width for width in TARGETS if width != WIDTH or width in CROSS])
def test_other_targets_give_the_same_bits_and_it_compiles_for_avx512_and_arm(width, tmp_path):
    processor, instruction = CROSS.get(width, ((), None))
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_CPU", "ELUDE_"))}
    process = subprocess.run(
        [sys.executable, "-m", "tests.world.digests", *processor],
        env=environment | TARGETS[width] | {"ELUDE_CACHE": str(tmp_path)},
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        check=True,
    )
    found = json.loads(process.stdout)
    assert (found["width"], found["digests"]) == (width, PINNED)
    assert not instruction or re.search(instruction, found["assembly"])
