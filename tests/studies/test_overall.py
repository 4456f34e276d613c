import json

import numpy as np
import pytest

from elude.statistics.overall import critical_difference
from elude.statistics.table import analyse
from tests.studies.cells import cell, cells

CLASSIFIERS = ("C4.5", "C4.5+m", "C4.5+cf", "C4.5+m+cf")
AUC = [
    [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
    [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
    [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975.1, 946],
    [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
]
"""In thousandths, from Table 6 of Demšar (JMLR 7, 2006). It prints 0.975 twice, and ranks the first of them higher."""


def test_demsars_worked_example():
    means = {f"data set {number}": row for number, row in enumerate(np.transpose(AUC).tolist())}
    found = analyse(cells(means, CLASSIFIERS, seeds=1, better="higher"))["overall"]
    ranks = {each["learner"]: each["rank"] for each in found["learners"]}
    assert [ranks[name] for name in CLASSIFIERS] == pytest.approx([3.143, 2.000, 2.893, 1.964], abs=5e-4)
    ties = (3 * (2**3 - 2) + (4**3 - 4)) / (14 * (4**3 - 4))  # his statistic has no correction for them
    assert found["statistic"] * (1 - ties) == pytest.approx(9.28, abs=5e-3)
    assert found["critical_difference"] == pytest.approx(1.25, abs=5e-3)
    assert (found["p"] < 0.05, found["groups"]) == (True, [[0, 3]])  # they differ, but no pair is told apart


def test_critical_values_are_those_of_demsars_table_5():
    found = [critical_difference(count, 1) / np.sqrt(count * (count + 1) / 6) for count in (2, 3, 6, 10)]
    assert found == pytest.approx([1.960, 2.343, 2.850, 3.164], abs=1e-3)


def test_learners_are_compared_within_instances_and_summed_up_over_them():
    means = {f"F{number}": [1000 * number + step for step in (2, 0, 1)] for number in range(5)} | {"F5": [1, 0, 0]}
    found = analyse(cells(means, "cab", seeds=16))
    json.dumps(found, allow_nan=False)
    table, overall = found["table"], found["overall"]
    assert [row["rank"] for row in table] == [3, 1, 2] * 5 + [3, 1, 1]
    assert [table[each["a"]]["instance"] == table[each["b"]]["instance"] for each in found["comparisons"]] == [
        True
    ] * 18
    records = [(each["learner"], each["wins"], each["ties"], each["losses"]) for each in overall["learners"]]
    assert records == [("a", 11, 1, 0), ("b", 6, 1, 5), ("c", 0, 0, 12)]
    assert overall["pairs"][0] == {"a": "a", "b": "b", "wins": 5, "ties": 1, "losses": 0}
    assert overall["groups"] == [[0, 1], [1, 2]]
    assert "'a' has the best average rank (1.08), with 11 wins, 1 tie and 0 losses" in found["verdict"]
    assert "behind in rank: 'c' (Friedman" in found["verdict"]


@pytest.mark.parametrize(("instances", "apart"), [(5, False), (6, True)])
def test_two_learners_get_the_exact_sign_test(instances, apart):
    found = analyse(cells({str(number): [0, 1] for number in range(instances)}, "ab", seeds=1))["overall"]
    assert (found["p"], found["groups"]) == (pytest.approx(2 / 2**instances), [] if apart else [[0, 1]])


def test_learners_that_always_tie_do_not_differ():
    found = analyse(cells({"F1": [0, 0, 0], "F2": [5, 5, 5]}, "abc"))
    assert (found["overall"]["p"], "share the best average rank" in found["verdict"]) == (1, True)


def test_an_instance_that_lacks_a_learner_or_mixes_scales_is_left_out_of_the_ranks():
    groups = [*cells({"F1": [0, 1], "F2": [0, 1]}, "ab"), cell("F3", "b", [0, 1])]
    groups += [cell("F4", "a", [0, 1]), cell("F4", "b", [2, 3], scale="other")]
    found = analyse(groups)
    assert (found["overall"]["left_out"], len(found["comparisons"])) == (["F3", "F4"], 2)
    assert "leave out 'F3' and 'F4'" in found["verdict"]


@pytest.mark.parametrize(("instances", "learners"), [(4, 3), (10, 5)])
def test_equal_learners_are_seldom_told_apart_in_rank(instances, learners):
    rng, studies = np.random.default_rng(0), 200
    drawn = (dict(zip("abcdefghij", rng.normal(size=(instances, learners)), strict=False)) for _ in range(studies))
    found = [analyse(cells(means, "vwxyz"[:learners], seeds=1))["overall"]["groups"] for means in drawn]
    assert sum(groups != [[0, learners - 1]] for groups in found) <= 0.07 * studies
