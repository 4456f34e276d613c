from types import SimpleNamespace

import pytest

from elude.core import checkpointing
from elude.core.checkpointing import CheckpointSchedule


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(wall=0.0, work=0.0, monotonic=lambda: clock.wall, thread_time=lambda: clock.work)
    monkeypatch.setattr(checkpointing, "time", clock)
    return clock


def after_saving(clock, size, wall, work=0.0):
    schedule = CheckpointSchedule(0.15)
    with schedule.saving():
        schedule.size, clock.wall, clock.work = size, clock.wall + wall, clock.work + work
    return schedule


@pytest.mark.parametrize("size", [1e4, 1e6, 7e7, 5e8])
@pytest.mark.parametrize("disk_speed", [1e7, 1e8, 1e10])
def test_checkpoints_take_under_a_tenth_of_the_time_and_20_megabytes_a_second(clock, size, disk_speed):
    schedule = after_saving(clock, size, size / disk_speed)
    assert size / disk_speed < schedule.seconds / 10
    assert 2 * size / schedule.seconds < 20e6
    clock.wall += schedule.seconds * 0.99
    assert not schedule.due
    clock.wall += schedule.seconds * 0.02
    assert schedule.due


def test_neither_a_wait_for_a_lock_nor_many_results_hold_small_checkpoints_back(clock):
    assert after_saving(clock, 1e4, wall=30).seconds == 0.15
    assert after_saving(clock, 1e4, wall=30, work=30).seconds < 1
