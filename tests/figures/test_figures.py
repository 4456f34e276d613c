import base64
import json

import numpy as np
import pytest

import elude
from elude.core.charts import Chart, Series
from elude.core.errors import InputError
from elude.core.phases import lay_out
from elude.figures import Band, View, as_plotly, bands_figure, grid_figure, overlay_figure, run_figures, to_json
from elude.figures.archive import archive_entries
from elude.figures.curves import chart_figure
from elude.figures.events import mark_events
from elude.figures.runs import run_pictures
from elude.figures.tables import cell_text
from tests.specs import small_world

CHART = Chart("main", "Main", (Series("y", "y"),))
MAZE = {"seed": 1, "problem": {"kind": "maze", "blocks": 3, "runs": 12}, "learner": {"kind": "classifier"}}


@pytest.fixture(scope="module")
def result():
    return elude.run(small_world(60))


def long_metrics(count=200_000):
    return {"iteration": np.arange(1, count + 1), "y": np.random.default_rng(0).random(count)}


def test_a_run_has_its_figures_and_plotly_accepts_them(result):
    figures = run_figures(result)
    assert list(figures) == ["fitness", "archive", "counts", "movement", "lbest", "diversity"]
    for figure in figures.values():
        as_plotly(figure)
    fitness = result.plot()
    held_out, best = fitness.data[:2]
    assert list(held_out.x) == [10, 20, 30, 40, 50, 60]
    np.testing.assert_array_equal(best.y, result.metrics["best"])
    assert [note.text for note in fitness.layout.annotations] == ["grazing", "hunting"]
    stores = next(trace for trace in fitness.data if trace.name == "store")
    assert list(stores.x) == [event["iteration"] for event in result.events if event["kind"] == "archive_store"]


def test_a_maze_run_has_a_band_its_optimum_and_pictures():
    result = elude.run(MAZE)
    moves = result.plot()
    assert moves.data[0].fill == "toself"
    assert moves.layout.shapes[0].y0 == pytest.approx(675 / 133)
    for name in run_pictures(result):
        assert result.plot(name).data


def test_an_unknown_figure_names_the_nearest(result):
    with pytest.raises(InputError, match="did you mean 'archive'"):
        result.plot("archiv")


def test_a_spike_shows_and_zooming_in_gives_every_point():
    metrics = long_metrics()
    metrics["y"][123_456] = 9
    whole = chart_figure(CHART, metrics)["data"][0]
    assert len(whole["x"]) <= 2000
    assert whole["x"][whole["y"].argmax()] == 123_457
    near = chart_figure(CHART, metrics, view=View(123_000, 124_000))["data"][0]
    assert set(range(123_000, 124_001)) <= set(near["x"].tolist())


def test_thousands_of_events_merge_without_being_lost():
    figure = chart_figure(CHART, long_metrics())
    events = [{"id": n, "iteration": n * 20, "kind": "restart"} for n in range(1, 10_001)]
    mark_events(figure, [*events, {"id": 0, "iteration": 5, "kind": "my_own", "why": "<b>"}], View(), 200_000)
    restarts, own = figure["data"][1:]
    assert len(restarts["x"]) < 300
    assert sum(int(text.split()[0]) if "times" in text else 1 for text in restarts["text"]) == 10_000
    assert (own["name"], own["text"]) == ("my own", ["why &lt;b&gt;"])


def test_archive_entries_know_their_origin_and_age():
    events = [
        {"kind": "archive_store", "iteration": 1, "entry": 1, "slot": 1, "origin": "given"},
        {"kind": "archive_store", "iteration": 105, "entry": 2, "slot": 2, "origin": "learned", "learned_at": 99},
        {"kind": "archive_recall", "iteration": 120, "entries": [1, 2]},
        {"kind": "archive_evict", "iteration": 150, "entry": 1},
    ]
    entries = archive_entries(events, lay_out([("grazing", 100), ("hunting", 100)]), 200)
    told = [(entry.origin, entry.age, entry.held, entry.recalls) for entry in entries]
    assert told == [("given", 149, False, 1), ("grazing", 95, True, 1)]


def test_labels_stay_text_in_every_comparing_figure():
    text, x, y = "<a href='x'>%{y} $1$ & co</a>", np.arange(1, 4), np.array([0.1, np.nan, 0.3])
    chart = Chart("main", text, (Series("y", text),), text, text, levels={text: 1})
    spans = lay_out([(text, 3)])
    for figure in (
        overlay_figure(chart, {text: {"iteration": x, "y": y}}, spans),
        bands_figure(chart, [Band(text, x, y, y - 0.1, y + 0.1, x)], spans),
        grid_figure(text, text, [text], text, [text, 2], [[1.0], [np.inf]]),
    ):
        as_plotly(figure)
        written = to_json(figure).decode()
        assert "&lt;a href" in written
        assert not any(markup in written for markup in ("<a ", "$1", "%{y} $"))


@pytest.mark.parametrize(
    "values", [[0.1, 0.7, np.nan], [1e9, 1e9 + 0.5], [1e300, -1e300], [1e-200, 2e-200], [3, 70_000]]
)
def test_compact_arrays_move_no_point_visibly(values):
    values = np.array(values)
    encoded = json.loads(to_json(values))
    decoded = np.frombuffer(base64.b64decode(encoded["bdata"]), encoded["dtype"])
    np.testing.assert_allclose(decoded, values, rtol=0, atol=1e-5 * (np.nanmax(values) - np.nanmin(values)))


def test_numbers_read_well():
    values = [0.22, 0.0, -1.5, 150.2, 12345.6, 1234567, float("inf"), True, "1e3"]
    assert list(map(cell_text, values)) == ["0.220", "0", "-1.50", "150", "12,346", "1,234,567", "never", "True", "1e3"]
