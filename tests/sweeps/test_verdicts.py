"""Verdicts leave no run out in silence, and never rank one scale against another."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest

import elude
from elude.core.charts import Measure
from elude.figures.ranking_report import add_ranking, comparison_report
from elude.figures.report import Report, run_report
from elude.figures.studies import summary_figures
from elude.spec.model import Spec
from elude.statistics.estimates import in_words
from elude.statistics.grouping import group_runs
from elude.statistics.measures import Measures
from elude.statistics.study import Comparison
from elude.statistics.table import Group, Member, analyse
from tests.toys import Target, register

INF = math.inf


def cell(label, values, better="lower", scale="", **settings):
    members = [Member("", "finished", Measures([Measure("m", "time", value, better)], scale)) for value in values]
    return Group(label, settings, members)


def standings(analysis):
    json.dumps(analysis, allow_nan=False)
    return [(row["rank"], row["verdict"]) for row in analysis["table"]]


def text_of(report):
    return report.html().split("<main>")[1].split("</main>")[0]


@pytest.mark.parametrize(("better", "best"), [("lower", 0), ("higher", 99)])
def test_runs_with_no_valid_value_count_as_the_worst(better, best):
    cells = {"lucky": [best] * 4 + [None] * 6, "steady": range(40, 50), "void": [None] * 10}
    found = analyse([cell(label, values, better) for label, values in cells.items()])
    assert standings(found) == [(2, "not clearly worse"), (1, "leads"), (3, "worse")]
    assert "count as the worst: 6 of 10 in 'lucky' and 10 of 10 in 'void'" in found["verdict"]
    assert in_words(found["table"][0]["measures"]["m"]) == "no valid value in 6 of 10"


def test_failed_runs_count_as_the_worst():
    crashing, broken = cell("crashing", [0] * 4), Group("broken", {}, [Member("", "failed")])
    crashing.members.extend([Member("", "failed")] * 6)
    found = analyse([crashing, cell("steady", range(40, 50)), broken])
    assert standings(found) == [(2, "not clearly worse"), (1, "leads"), (None, "")]
    assert all(words in found["verdict"] for words in ("6 of 10 in 'crashing'", "in 'broken'", "(7 failed)"))


def test_runs_that_lack_the_measure_are_counted():
    partly = cell("partly", [1, 2])
    partly.members.append(Member("", "finished"))
    assert "left out: 1." in analyse([partly])["verdict"]
    assert analyse([cell("void", [None])])["verdict"] == "No run has finished with a valid result."


@pytest.mark.parametrize(("better", "sign"), [("lower", 1), ("higher", -1)])
def test_infinities_of_either_sign_have_their_order(better, sign):
    samples = [[-INF, -INF, 9], [-INF, 1, 1], [-INF, 2, 2], [0, 0, 0], [-INF, -INF, INF], [0, 0, INF], [INF] * 3]
    found = analyse([cell(str(values), [sign * value for value in values], better) for values in samples])
    assert [rank for rank, _ in standings(found)] == [1, 2, 3, 4, 5, 6, 7]


def test_a_leader_that_loses_the_rank_test_is_said_to():
    found = analyse([cell("steady", range(40, 50)), cell("fast", [*range(9), None])])
    assert "significantly worse than 'fast'" in found["verdict"]


def test_cells_are_ranked_within_their_scale_and_corrected_over_all():
    starts = {("a", 1): 0, ("a", 2): 10, ("b", 1): 110, ("b", 2): 100, ("c", 1): -50}
    cells = [cell(f"{x}{y}", range(low, low + 5), scale=x, x=x, y=y) for (x, y), low in starts.items()]
    found = analyse(cells)
    assert standings(found) == [(1, "leads"), (2, "worse"), (2, "worse"), (1, "leads"), (None, "")]
    pairs = [(each["a"], each["b"], each["p_holm"]) for each in found["comparisons"]]
    assert pairs == [(0, 1, pytest.approx(4 / 252)), (3, 2, pytest.approx(4 / 252))]
    assert "not ranked against each other: a, b and c. On a: 'a1' has the lowest" in found["verdict"]
    assert ">Scale<" in text_of(add_ranking(Report(""), found))

    alike = [cell(x + str(y), [y], x=x, y=y) for x, y in starts]
    assert not summary_figures(found)
    assert summary_figures(analyse(alike))


@pytest.mark.parametrize(
    ("problem", "change", "same"),
    [
        ({"kind": "world"}, {"food": 3}, True),
        ({"kind": "maze"}, {"wrap": False}, True),
        ({"kind": "maze"}, {"max_moves": 10}, False),
        ({"kind": "moving-peaks"}, {"shift": 5}, True),
        ({"kind": "moving-peaks"}, {"max_height": 700}, False),
        ({"kind": "gym", "env": "Pendulum-v1"}, {"steps": 20}, False),
    ],
)
def test_a_scale_follows_the_unit_and_not_the_difficulty(problem, change, same):
    scales = {Spec.parse({"problem": each}).problem.comparison_scale for each in (problem, problem | change)}
    assert (len(scales) == 1) == same


def test_a_local_sweep_over_environments_is_not_ranked(tmp_path):
    problem = {"kind": "gym", "steps": 5, "phases": [{"iterations": 10}]}
    grid = {"problem.env": ["CartPole-v1", "MountainCar-v0"]}
    sweep = elude.run({"problem": problem, "sweep": {"grid": grid, "seeds": 2}}, threads=1, out=tmp_path)
    for each in (sweep, elude.load_result(tmp_path)):
        assert standings(each.analysis("final")) == [(None, "")] * 2
        assert "not ranked" in each.verdict
        assert [row["measures"]["final"]["mean"] for row in each.table] == [5, -5]


class Patchy(Target):
    """With `patchy`, perfect on some seeds and NaN on the others."""

    kind = "test-patchy"

    class Settings(Target.Settings):
        patchy: bool = False

    def evaluate(self, batch):
        return np.full(len(batch), (1 if self.seed < 4 else math.nan) if self.settings.patchy else 0.5)


def test_a_sweep_s_seeds_that_give_only_nan_count_against_their_cell(monkeypatch):
    register(monkeypatch, Patchy)
    block = {"grid": {"problem.patchy": [True, False]}, "seeds": list(range(10))}
    sweep = elude.run({"problem": Patchy.kind, "sweep": block}, threads=1)
    assert [row["rank"] for row in sweep.table] == [2, 1]
    assert "6 of 10 in 'patchy=true'" in sweep.verdict
    assert any("up to 6 of its runs" in (trace.name or "") for trace in sweep.plot().data)


@pytest.fixture
def result(monkeypatch):
    register(monkeypatch, Target)
    return elude.run({"problem": Target.kind})


def test_a_run_that_was_tried_again_counts_once(result):
    found = analyse(group_runs([replace(result, status="failed"), result, result]))
    assert found["table"][0]["measures"]["regret"]["invalid"] == 0
    assert "Runs finished: 1 of 3 (2 duplicate)" in found["verdict"]


@pytest.mark.parametrize("status", ["running", "paused", "failed", "cancelled"])
def test_the_report_of_an_unfinished_run_says_how_far_it_got(result, status):
    part = replace(result, status=status, metrics={name: values[:45] for name, values in result.metrics.items()})
    whole = text_of(run_report(result))
    for report in (run_report(part), comparison_report(Comparison([part]), [part])):
        text = text_of(report)
        assert f"not finished: {status}, with 45 of 60 iterations done" in text
        assert ("1\N{EN DASH}30" in text, text.count("Final level"), whole.count("Final level")) == (True, 1, 2)
        assert all(words in whole and words not in text for words in ("Digest", "31\N{EN DASH}60"))
