"""What an earlier version saved with `--out` must open whole in this one."""

import json

import pytest

import elude
from tests.formats.drift import Drift
from tests.formats.local_samples import HERE, describe
from tests.toys import register

SAMPLES = {
    f"{file.parent.relative_to(HERE)}/{name}": expected
    for file in sorted(HERE.glob("*/local/expected.json"))
    for name, expected in json.loads(file.read_text()).items()
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_folder_opens_whole(sample, monkeypatch):
    register(monkeypatch, Drift)
    assert describe(elude.load_result(HERE / sample)) == SAMPLES[sample]
