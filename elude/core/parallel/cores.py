"""How many cores this process may use, and keeping numerical libraries from taking them all."""

import ctypes
import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

CGROUPS, OWN_CGROUPS, OWN_MAPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup"), Path("/proc/self/maps")

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
LIBRARIES = re.compile(r"/lib([gi]?omp|(scipy_)?openblas|mkl_rt)[^/]*$")
THREAD_CONTROLS = {"omp_get_max_threads": "omp_set_num_threads", "MKL_Get_Max_Threads": "MKL_Set_Num_Threads"} | {
    f"{prefix}openblas_get_num_threads{suffix}": f"{prefix}openblas_set_num_threads{suffix}"
    for prefix in ("", "scipy_")
    for suffix in ("", "64_")
}

_limits: list[Callable[[int], object]] = []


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
    usual = {}
    for key, (getter, setter) in _controls().items():
        usual[key] = getter()
        _limits.append(setter)
    try:
        limit_this_thread()
        yield
    finally:
        _limits.clear()
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)
        for key, (_, setter) in _controls().items():
            setter(usual.get(key) or usable_cores())


def _controls() -> dict[object, tuple[Callable[[], int], Callable[[int], object]]]:
    """What reads and what sets the number of threads in each loaded library, by address. Only Linux lists them."""
    controls: dict[object, Any] = {}
    for path in {line[line.find("/") :] for line in _text(OWN_MAPS).splitlines() if "/lib" in line}:
        if LIBRARIES.search(path):
            with suppress(OSError):  # It has been uninstalled since.
                library = ctypes.CDLL(path)
                found = ((library[get], library[put]) for get, put in THREAD_CONTROLS.items() if hasattr(library, get))
                controls |= {ctypes.cast(pair[0], ctypes.c_void_p).value: pair for pair in found}
    return controls


def limit_this_thread() -> None:
    """OpenMP keeps its number for each thread, so those that help within `single_threaded_libraries` call this."""
    for limit in _limits:
        limit(1)


def _text(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""
