"""Another processor gives the same digest or has another platform's name."""

import os
import platform
import subprocess
import sys

import pytest

from elude.core.version import KERNEL_CHOICES, PLATFORM, platform_name

FINGERPRINT = """
import hashlib, math, numpy as np
from elude.core.version import PLATFORM
x = np.random.default_rng(0).uniform(0, 9, (100, 100))
results = [list(map(math.sin, x.flat)), np.tanh(x), np.exp(x.astype(np.float32)), x @ x]
print(PLATFORM, hashlib.sha256(b"".join(np.array(each).tobytes() for each in results)).hexdigest())
"""


def test_processors_that_round_differently_have_different_names():
    def name_and_bits(**settings):
        environment = os.environ | settings
        return subprocess.check_output([sys.executable, "-c", FINGERPRINT], env=environment, text=True).rsplit(" ", 1)

    name, bits = name_and_bits()
    assert name == PLATFORM
    for settings in (
        {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4"},
        {"NPY_DISABLE_CPU_FEATURES": "X86_V3"},
        {"OPENBLAS_CORETYPE": "Nehalem"},
    ):
        other_name, other_bits = name_and_bits(**settings)
        assert other_bits == bits or other_name != name, settings


@pytest.mark.parametrize(
    ("flags", "suffix"),
    [("sse2 avx avx2", ""), ("sse2 avx avx2 avx512vl", "-avx512"), ("sse2 avx", "-avx"), ("sse2", "-sse"), ("", "")],
)
def test_the_ordinary_processor_has_the_plain_name(monkeypatch, flags, suffix):
    for name in KERNEL_CHOICES:
        monkeypatch.delenv(name, raising=False)
    assert platform_name(flags.split()) == f"{platform.system()}-{platform.machine()}{suffix}".lower()
