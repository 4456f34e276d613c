import numpy as np

from elude.core.charts import Chart, Series
from elude.core.phases import lay_out
from elude.figures import Band, View, bands_figure
from elude.figures.curves import chart_figure

CHART = Chart("moves", "Moves", (Series("moves", "moves"),))


def test_wide_bands_do_not_stretch_the_axis():
    x, mean = np.arange(1, 4), np.array([90.0, 50, 10])
    figure = bands_figure(CHART, [Band("two seeds", x, mean, mean - 500, mean + 500, np.full(3, 2))])
    assert figure["layout"]["yaxis"]["autorangeoptions"] == {"clipmin": 0, "clipmax": 110}


def test_every_task_is_named_however_many_phases_there_are():
    tasks = ["grazing", "hunting", "grazing + survival", "<b>"]

    def written(repeats):
        spans = lay_out([(task, 10) for task in tasks] * repeats)
        figure = chart_figure(CHART, {"iteration": np.arange(1, 3), "moves": np.ones(2)}, spans, View(width=900))
        return [each["text"] for each in figure["layout"]["annotations"]]

    assert written(1) == (names := [*tasks[:3], "&lt;b&gt;"])
    (key,) = written(10)
    assert all(f"</span> {name}" in key for name in names)
    assert written(100) == ["400 phases: zoom in to see them"]
