import json
import math
import re

import pytest

import elude
from elude.core.errors import InputError
from elude.reproduce import elude as paper
from elude.reproduce.findings import all_of, in_each, lower_than, within
from elude.reproduce.lab import SPECS, Lab
from elude.reproduce.report import reproduce
from elude.running.local import prepare


@pytest.mark.parametrize("path", sorted(SPECS.glob("*/*.yaml")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_shipped_specs_are_ordinary_and_seeded(path):
    assert list(prepare(path).stored_members()) == list(prepare(path).stored_members())


def test_verdicts_follow_the_data():
    assert [within(values, low=0.7) for values in ([0.9, 0.91, 0.92], [0.1, 0.11, 0.12], [0.5, 0.9, 1], [1])] == [
        "holds",
        "fails",
        "unclear",
        "unclear",
    ]
    fast, never = range(5), [math.inf] * 5
    assert [lower_than(fast, never), lower_than(never, fast), lower_than(fast, fast)] == ["holds", "fails", "unclear"]
    assert [in_each(["holds", "fails"]), in_each(["unclear", "fails"])] == ["partly holds", "fails"]
    assert all_of("holds", "unclear") == "unclear"


def test_a_claim_fails_when_the_runs_contradict_it():
    no_change = {"problem.phases.*.tasks": "grazing", "problem.phases.*.iterations": 40, "problem.steps": 20}
    (finding,) = paper._figure_3(Lab("elude", seeds=4).run("figure-3", no_change)).findings
    assert finding.verdict == "fails"


def test_the_report_is_whole_and_its_specs_run_again(tmp_path, monkeypatch):
    monkeypatch.setitem(paper.PREVIEW, "problem.steps", 10)
    monkeypatch.setitem(paper.PREVIEW, "problem.phases.*.iterations", 20)
    (done,) = reproduce(tmp_path, ["elude"], quick=True, seeds=2)

    html = (tmp_path / "report.html").read_text()
    body = html[html.index("<main>") : html.index("</main>")]
    assert all(f"Figure {number}:" in body for number in (3, 4, 5, 6))
    assert body.count("<figure>") == 7
    assert all(f"{finding.claim}: {finding.verdict}" in body for finding in done.findings)
    assert not re.search(r"(src|href)=", body)
    assert len(json.loads((tmp_path / "verdicts.json").read_text())["elude"]) == 7

    again = elude.run(tmp_path / "specs/elude/figure-6.yaml")
    assert len(again.runs[0].spec.learner_settings.archive.strategies) == 4


def test_an_unknown_paper_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="did you mean 'classifier'"):
        reproduce(tmp_path, ["clasifier"])
