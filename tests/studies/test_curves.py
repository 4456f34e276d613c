import numpy as np
import pytest

import elude
from elude import kinds
from elude.core.charts import Chart, Series
from elude.core.errors import InputError
from elude.figures.curves import chart_figure
from elude.statistics.curves import curve, curve_by_evaluations
from tests.toys import Target, register

NAN = np.nan


def counted(*runs):
    return curve_by_evaluations((np.array(counts, float), np.array(values, float)) for counts, values in runs)


def test_runs_with_equal_counts_give_the_curve_that_iterations_do():
    runs = [[NAN] * 6, [NAN, 1, NAN, 2], [NAN, 3, NAN, 9, NAN, NAN, NAN, 7], [NAN, 2, NAN, 4, NAN, 6, NAN, 8, NAN]]
    found = counted(*((32 * np.arange(1, len(run) + 1), run) for run in runs))
    assert found.pop("evaluations") == [64, 128, 192, 256]
    assert found == curve(map(np.array, runs))


def test_each_run_gives_its_latest_value_and_none_drops_out_of_the_last_point():
    found = counted(([10, 20, 30, 41], [4, 3, 2, 1]), ([10, 15, 25, 35, 45], [8, 7, 6, 5, 0]), ([10, 40], [6, 3]))
    assert (found["evaluations"], found["n"]) == ([10, 20, 30, 41], [3] * 4)
    assert found["mean"] == pytest.approx([6, 16 / 3, 14 / 3, 3])


def test_learners_of_different_sizes_are_drawn_by_evaluations_even_where_their_kinds_are_gone(monkeypatch, tmp_path):
    register(monkeypatch, Target)
    spec = {"problem": Target.kind, "sweep": {"grid": {"learner.particles": [8, 16]}, "seeds": 2}}
    elude.run(spec | {"learner": "pso"}, threads=1, out=tmp_path)
    monkeypatch.undo()
    assert Target.kind not in kinds.problems.names()
    sweep = elude.load_result(tmp_path)
    found = sweep.curves("best")
    assert [each["evaluations"][-1] for each in found["curves"]] == [8 * 60, 16 * 60]
    assert (sweep.plot().layout.xaxis.title.text, found["phases"]) == ("evaluations", [])
    assert [phase["last"] for phase in sweep.curves(cells=1, by="evaluations")["phases"]] == [16 * 30, 16 * 60]
    assert sweep.curves(cells=0)["by"] == sweep.curves(by="iteration")["by"] == "iteration"


def test_a_maze_counts_no_evaluations():
    spec = {"problem": {"kind": "maze", "blocks": 2, "runs": 2}, "sweep": {"grid": {"learner.case": ["1x", "3z"]}}}
    sweep = elude.run(spec, threads=1)
    assert sweep.curves()["by"] == "iteration"
    with pytest.raises(InputError, match="does not count evaluations"):
        sweep.curves(by="evaluations")


DECAY = np.geomspace(50, 1e-3, 40)


@pytest.mark.parametrize(
    ("values", "y_range", "scale"),
    [
        (DECAY, None, "log"),
        ([*DECAY, 0, NAN], None, "log"),
        (DECAY, (0, 50), None),
        (DECAY[::-1], None, None),
        (DECAY - 1, None, None),
        (np.ceil(DECAY * 100), None, None),
        (DECAY + 10, None, None),
        (np.linspace(1e-3, 50, 40), None, None),
        ([NAN], None, None),
    ],
)
def test_errors_that_span_decades_get_a_log_axis(values, y_range, scale):
    metrics = {"iteration": np.arange(1, len(values) + 1), "e": np.array(values), "spread": np.ones(len(values))}
    figure = chart_figure(Chart("e", "Error", (Series("e", "e", "spread"),), y_range=y_range), metrics)
    assert figure["layout"]["yaxis"].get("type") == scale
    assert not scale or (figure["data"][0]["y"] > 0).all()


def test_an_axis_of_errors_is_logarithmic_however_briefly_they_are_small():
    metrics = {"iteration": np.arange(1, 41), "e": np.linspace(50, 1e-3, 40)}
    assert chart_figure(Chart("e", "", (Series("e", "e"),), "error"), metrics)["layout"]["yaxis"]["type"] == "log"
