import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from elude.core.charts import Chart, Series
from elude.figures import Band, bands_figure, to_json
from elude_dashboard.patches import patch, update_since

LEAVES = st.sampled_from([None, 1, 2.5, "", "a", "a\nb", "a\nc", "é\nb\n"]) | st.lists(st.integers(0, 2)).map(np.array)
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("xy"), inner))


def test_the_page_makes_the_new_view_from_the_old_and_the_patch(visit):
    cases = []

    @given(st.lists(st.tuples(VALUES, VALUES), min_size=1, max_size=3))
    def collect(pairs):
        old, new = json.loads(to_json(list(zip(*pairs, strict=True))))
        cases.append((old, patch(old, new), new))

    collect()
    arrays = [json.loads(to_json(np.array(each))) for each in ([1, 2, 3], [1, 2, 3, 4], [1, 9, 9, 3], [1, 1], [0.5])]
    cases += [(old, patch(old, new), new) for old in arrays for new in arrays]
    visit.page.goto("/workers")
    made = visit.page.evaluate(
        """async (cases) => {
            const { patched } = await import(document.querySelector("[href$='lib/patches.js']").href);
            return cases.map(([old, patch]) => patched(old, patch));
        }""",
        cases,
    )
    assert made == [new for *_, new in cases]


def test_growing_curves_cost_only_what_is_new():
    noise = np.random.default_rng(1).random((4, 21_000))

    def view(done):
        x = np.arange(1, done + 1)
        bands = [Band("cell", x, y[:done], y[:done] - 1, y[:done] + 1, np.full(done, 2)) for y in noise]
        return to_json({"figures": [bands_figure(Chart("c", "C", (Series("y", "y"),)), bands)]})

    whole = update_since("none", view(20_100))
    later = update_since(json.loads(whole)["version"], view(20_400))
    assert len(later) < len(whole) / 20
    assert json.loads(update_since(json.loads(later)["version"], view(20_400)))["patch"] == {}
