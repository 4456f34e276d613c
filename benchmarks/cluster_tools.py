"""What the benchmarks of workers share."""

import multiprocessing
import re
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from elude.core.evaluator import Evaluator
from elude.spec.model import Spec
from tests.cluster.harness import Cluster
from tests.servers import Postgres, Redis
from tests.serving import Server


@contextmanager
def service(kind):
    """A server with two slots behind it, and its cluster if it has one."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if kind == "embedded":
            yield stack.enter_context(Server(folder, ELUDE_CONCURRENCY=2)), None
            return
        url = stack.enter_context(Postgres("-c", "fsync=on")).new_database() if "Postgres" in kind else None
        cluster = stack.enter_context(Cluster(folder, stack.enter_context(Redis()).url, url, arguments=()))
        cluster.scale(2)
        yield cluster.server, cluster


def in_processes(work, argument_lists):
    """The outcome of each call, all made at once."""
    with multiprocessing.get_context("fork").Pool(len(argument_lists)) as pool:
        return pool.starmap(work, argument_lists, chunksize=1)


def megabytes(pid, field="VmRSS"):
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def processor_seconds(pids):
    """By each process's own clock, which counts threads that have ended too. The id is Linux's encoding of it."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def local_rate(spec, seconds):
    """Iterations a second on one thread, with no service."""
    parsed = Spec.parse(spec)
    experiment = parsed.problem.experiment(parsed)
    experiment.advance(Evaluator(1), 0)
    start = time.perf_counter()
    return len(experiment.advance(Evaluator(1), seconds).rows) / (time.perf_counter() - start)


def served_rate(server, spec, seconds, settling=0.5):
    """Iterations stored each second, by the wall clock, between two commits about `seconds` apart."""
    run_id, marks = server.submit(spec), []
    for pause in (settling, seconds):
        time.sleep(pause)
        before = server.get(f"/api/runs/{run_id}")["iteration"]
        run = server.wait(run_id, lambda run, before=before: run["iteration"] > before)
        marks.append((run["iteration"], time.perf_counter()))
    server.post(f"/api/runs/{run_id}/cancel")
    time.sleep(1)  # its slot works on until its next commit, which would be at the cost of the next run
    (first, start), (last, end) = marks
    return (last - first) / (end - start)
