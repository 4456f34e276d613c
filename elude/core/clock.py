"""A clock for judging a run's pace."""

import time


class WorkClock:
    """Seconds, like `time.monotonic`, but it stands still while this process compiles or loads a kernel."""

    def __init__(self) -> None:
        self.set_aside = 0.0

    def __call__(self) -> float:
        return time.monotonic() - self.set_aside


working_time = WorkClock()
