import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from elude.statistics.downsampling import downsample, outline


def noise(count, seed=0, every=(1, 1, 10)):
    rng = np.random.default_rng(seed)
    columns = {"iteration": np.arange(1, count + 1)}
    for index, step in enumerate(every):
        columns[f"m{index}"] = np.where(columns["iteration"] % step == 0, rng.normal(size=count), np.nan)
    return columns


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.integers(0, 3000), st.integers(1, 400), st.lists(st.sampled_from([1, 2, 10, 97, 5000]), max_size=5))
def test_rows_are_capped_real_ordered_and_hold_the_extremes(count, max_points, every):
    columns = noise(count, count, every)
    downsampled = downsample(columns, max_points)
    rows = downsampled["iteration"] - 1
    assert min(count, 1) <= len(rows) <= max_points
    assert np.all(np.diff(rows) > 0)
    for name, values in columns.items():
        np.testing.assert_array_equal(downsampled[name], values[rows])
        if max_points >= 2 * len(columns) and not np.isnan(values).all():
            assert np.nanmax(downsampled[name]) == np.nanmax(values)
            assert np.nanmin(downsampled[name]) == np.nanmin(values)


def test_every_one_step_spike_survives():
    columns = noise(100_000)
    spikes = np.arange(777, 100_000, 3001)
    columns["m0"][spikes] = np.resize([50, -50], len(spikes))
    assert set(spikes + 1) <= set(downsample(columns, 500)["iteration"])
    assert set(spikes) <= set(outline(columns["m0"], 200))


def test_a_sparse_series_stays_whole_if_it_fits():
    columns = noise(5000)
    assert np.count_nonzero(~np.isnan(downsample(columns, 520)["m2"])) == 500
    assert len(outline(columns["m2"], 500)) == 500
    assert len(outline(columns["m2"], 499)) <= 499
