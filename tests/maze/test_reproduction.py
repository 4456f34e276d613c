from pathlib import Path
from typing import get_args

import pytest

import elude
from elude.reproduce import classifier
from elude.reproduce.findings import Verdict
from elude.reproduce.lab import Lab

ROOT = Path(__file__).parents[2]


def test_the_docs_give_the_verdicts_that_the_data_give():
    sections = list(classifier.sections(Lab("classifier", quick=True, threads=1)))
    assert [section.title.split(":")[0] for section in sections[:4]] == ["Figure 3", "Figure 4", "Figure 5", "Case 10"]
    assert all(section.figures and section.tables for section in sections[:4])

    rows = [line.split(" | ") for line in (ROOT / "docs" / "classifier.md").read_text().splitlines()]
    documented = {row[0].removeprefix("| "): row[1].strip("*") for row in rows if len(row) > 2}
    documented = {claim: verdict for claim, verdict in documented.items() if verdict in get_args(Verdict)}
    # This margin is too narrow for a quick reproduction's fewer blocks and seeds.
    expected = documented | {"Direction rescales the z curve": "unclear"}
    assert {finding.claim: finding.verdict for finding in sections[-1].findings} == expected


@pytest.mark.parametrize("name", ["fuzzy.yaml", "own-maze.yaml"])
def test_the_examples_learn(name):
    result = elude.run(ROOT / "examples" / "maze" / name)
    assert result.summary["final_moves"] < result.metrics["moves"][0] / 2
