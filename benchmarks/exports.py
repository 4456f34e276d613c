"""Downloads of a 500,000-iteration run, beside pandas and pyarrow writing the same table from memory."""

import io
import tempfile
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv

import elude
from benchmarks.cluster_tools import megabytes
from benchmarks.timing import print_table, side_by_side
from elude.results.bundles.writing import write_bundle
from elude_api.client import Client
from tests.serving import Server
from tests.specs import small_world

ITERATIONS = 500_000
REAL = 2000


def long_result() -> elude.Result:
    """A real run's rows, repeated: their digits and gaps decide the cost, and a repeat is too far back to compress."""
    short = elude.run(small_world(REAL))
    metrics = {name: np.resize(column, ITERATIONS) for name, column in short.metrics.items()}
    metrics["iteration"] = np.arange(1, ITERATIONS + 1)
    strategies = {i: short.strategies[(i - 1) % REAL + 1] for i in range(10, ITERATIONS + 1, 10)}
    spec = elude.Spec.parse(small_world(ITERATIONS))
    return elude.Result(spec, metrics, short.events, strategies, short.state | {"iteration": ITERATIONS})


def main() -> None:
    result = long_result()
    frame, table = result.to_pandas(), pyarrow.table(result.metrics)
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(folder), ELUDE_CONCURRENCY=1)
        with server, Client(server.url, server.token) as client:
            bundle = b"".join(write_bundle([result.bundled()], compress=False))
            importing = side_by_side({"import": lambda: client.import_bundle([bundle])}, rounds=1)["import"]
            run_id = client.runs()[0]["id"]
        with server, Client(server.url, server.token) as client:  # afresh, so that its peak memory is the downloads'

            def download(name: str) -> int:
                return sum(map(len, client.download(f"/api/runs/{run_id}/{name}")))

            before = megabytes(server.process.pid, "VmRSS")
            names = ("metrics.csv", "metrics.parquet", "strategies.npz", "bundle")
            seconds = side_by_side(
                {f"elude, over HTTP: {name}": lambda name=name: download(name) for name in names}
                | {
                    "elude, over HTTP: Client.result": lambda: client.result(run_id),
                    "pandas, from memory: to_parquet": lambda: frame.to_parquet(io.BytesIO()),
                    "pyarrow, from memory: write_csv": lambda: pyarrow.csv.write_csv(table, io.BytesIO()),
                },
                rounds=2,
            )
            seconds |= side_by_side({"pandas, from memory: to_csv": lambda: frame.to_csv(io.BytesIO())}, rounds=1)
            growth = megabytes(server.process.pid, "VmHWM") - before
    print(f"{ITERATIONS:,} iterations of {frame.shape[1]} metrics; the whole run is {len(bundle) / 1e6:.0f} MB.\n")
    print_table(("work", "seconds"), [*seconds.items(), ("elude, over HTTP: import", importing)])
    print(f"The server's memory grew by at most {growth:.0f} MB during the downloads, pyarrow's code included.")


if __name__ == "__main__":
    main()
