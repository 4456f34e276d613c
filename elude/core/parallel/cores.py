"""How many cores this process may use, and keeping numerical libraries from taking them all."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import LibController, ThreadpoolController

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

_limited: list[LibController] = []


def usable_cores() -> int:
    """Those that it may run on, or fewer under a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *map(math.ceil, _quotas())])


def _quotas() -> Iterator[float]:
    """In cores, of its control groups and of all above them. Version 2 has one hierarchy, with no controller's name."""
    for controllers, path in re.findall(r"^\d+:(|(?:.*,)?cpu(?:,.*?)?):/(.*)", _text(OWN_CGROUPS), re.MULTILINE):
        files = ("cpu/{}/cpu.cfs_quota_us", "cpu/{}/cpu.cfs_period_us") if controllers else ("{}/cpu.max",)
        for group in (Path(path), *Path(path).parents):
            numbers = " ".join(_text(CGROUPS / file.format(group)) for file in files).split()
            if len(numbers) == 2 and numbers[0].isdigit():  # "max" or "-1" if there is none
                yield int(numbers[0]) / int(numbers[1])


def single_threaded_environment() -> dict[str, str]:
    """Gives BLAS and OpenMP one thread each, unless the user has chosen a number."""
    return {} if os.environ.get(THREAD_VARIABLES[0]) else dict.fromkeys(THREAD_VARIABLES, "1")


@contextmanager
def single_threaded_libraries() -> Iterator[None]:
    """The same for this process. Their sums depend on how many threads share them, and a run's result must not."""
    if not (variables := single_threaded_environment()):
        yield
        return
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)  # for those that are not loaded yet
    _limited[:] = ThreadpoolController().lib_controllers
    usual = {library.filepath: library.num_threads for library in _limited}
    try:
        limit_this_thread()
        yield
    finally:
        _limited.clear()
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)
        for library in ThreadpoolController().lib_controllers:
            library.set_num_threads(usual.get(library.filepath) or usable_cores())


def limit_this_thread() -> None:
    """OpenMP keeps its number for each thread, so those that help within `single_threaded_libraries` call this."""
    for library in _limited:
        library.set_num_threads(1)


def _text(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""
