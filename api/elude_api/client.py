"""A server from Python, with the same results as `elude.run`. NumPy is imported only once a result is asked for."""

import json
import math
import os
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from elude.core.errors import EludeError, InputError
from elude.results.files.disk import write_file
from elude.results.files.formats import FORMATS, NO_LATEX, choose_format
from elude_api.connection import Connection, Json
from elude_api.connection import Unreachable as Unreachable
from elude_api.items import is_sweep, item_path, run_path

if TYPE_CHECKING:
    from elude.results.reading import Bundle
    from elude.results.run import Result
    from elude.results.sweep import SweepResult
    from elude.spec.model import Spec
    from elude.spec.reading import Source
    from elude.spec.sweeps.plan import Sweep

PathName = str | os.PathLike[str]

LONGEST_PAUSE_SECONDS = 0.5
PATIENCE_SECONDS = 60
"""How long waiting and watching bear with a server that has gone away."""


class Unfinished(EludeError):
    """What was waited for failed or was cancelled. `Client.result` still gives what it produced."""


@dataclass(frozen=True)
class Link:
    id: str
    url: str
    token: str
    expires: str | None


class Client(Connection):
    def submit(self, spec: "Source | Spec | Sweep", afresh: bool = False) -> str:
        """Queues a run or a sweep, given as `elude.run` takes it, and returns its id. `afresh` forbids reuse."""
        from elude.running.earlier import with_earlier_runs
        from elude.spec.references import read_with_files, schemas_in
        from elude.spec.sweeps.plan import plain

        schemas = schemas_in(lambda: self.call("GET", "/api/schema"))
        document = read_with_files(spec if isinstance(spec, str | os.PathLike | Mapping) else spec.to_dict(), schemas)
        with document.naming_lines():
            body = json.dumps(with_earlier_runs(document.data, self.run_result, schemas), default=plain)
            path = "/api/sweeps" if "sweep" in document.data else "/api/runs"
            return str(self.call("POST", path, content=body, params={"afresh": afresh})["id"])

    def wait(self, item: str, timeout: float = math.inf) -> "Result | SweepResult":
        """The result, once there is one. Raises `Unfinished`, or `TimeoutError` while the work carries on."""
        (progress,) = deque(self.standings(item, timeout), maxlen=1)
        failed = progress.get("counts", {}).get("failed")
        if progress["status"] == "failed" and failed:
            from elude.running.local import FailedMembersWarning

            warnings.warn(f"{failed:,} runs of sweep {item} failed", FailedMembersWarning, stacklevel=2)
        elif progress["status"] != "finished":
            raise Unfinished(": ".join(filter(None, [f"{item} ended as {progress['status']}", progress.get("error")])))
        return self.result(item)

    def standings(self, item: str, timeout: float = math.inf) -> Iterator[Json]:
        """A run, or a sweep's progress, again and again until it has ended. It bears with a server that restarts."""
        path = item_path(item) + "/progress" * is_sweep(item)
        began = heard = time.monotonic()
        yield (progress := self.call("GET", path))
        while progress["status"] in {"queued", "running", "paused"}:
            if (waited := time.monotonic() - began) >= timeout:
                raise TimeoutError(f"{item} is still {progress['status']}")
            time.sleep(min(0.01 + waited / 20, LONGEST_PAUSE_SECONDS, timeout - waited))
            try:
                progress, heard = self.call("GET", path), time.monotonic()
            except Unreachable:
                if time.monotonic() - heard > PATIENCE_SECONDS:
                    raise
                progress = progress | {"waiting": "The server does not answer; trying again."}
            yield progress

    def run(self, spec: "Source | Spec | Sweep", afresh: bool = False) -> "Result | SweepResult":
        """`elude.run`, on the server."""
        return self.wait(self.submit(spec, afresh))

    def result(self, item: str) -> "Result | SweepResult":
        """A run or a sweep as it stands, finished or not."""
        return self.sweep_result(item) if is_sweep(item) else self.run_result(item)

    def run_result(self, run_id: str) -> "Result":
        return self.bundle(run_id).run(run_id).result()

    def sweep_result(self, sweep_id: str) -> "SweepResult":
        from elude.results.sweep import SweepResult

        return SweepResult.of(self.bundle(sweep_id))

    def bundle(self, item: str) -> "Bundle":
        from elude.results.reading import Bundle

        return Bundle.of(self.download(f"{item_path(item)}/bundle", compress=not self.is_local))

    def runs(self, **filters: str | int) -> list[Json]:
        """Runs as the REST API describes them. `filters` are the parameters of `GET /api/runs`."""
        return list(self.call("GET", "/api/runs", params=filters))

    def cancel(self, item: str) -> None:
        self.call("POST", f"{item_path(item)}/cancel")

    def pause(self, item: str) -> None:
        self.call("POST", f"{item_path(item)}/pause")

    def resume(self, item: str) -> None:
        self.call("POST", f"{item_path(item)}/resume")

    def extend(self, run_id: str, iterations: int = 0, phases: Sequence[Any] = ()) -> None:
        self.call("POST", f"{run_path(run_id)}/extend", json={"iterations": iterations, "phases": list(phases)})

    def delete(self, item: str) -> None:
        self.call("DELETE", item_path(item))

    def share(self, *items: str, expires_in: float | None = None) -> Link:
        """A read-only link to one run, one sweep, or a comparison of several runs."""
        _check_together(items)
        wanted = {"runs": items} if len(items) > 1 else {"sweep" if is_sweep(items[0]) else "run": items[0]}
        made = self.call("POST", "/api/shares", json={**wanted, "expires_in": expires_in})
        # A proxy need not tell the server how we reach it, so our own address is the surer one.
        return Link(made["id"], f"{self.url}/{made['path']}", made["token"], made["expires"])

    def unshare(self, link_id: str) -> None:
        self.call("DELETE", f"/api/shares/{quote(link_id, safe='')}")

    def export(
        self,
        items: str | Sequence[str],
        path: PathName,
        table: str | None = None,
        form: str | None = None,
        **choices: Any,
    ) -> Path:
        """As `Result.export` and `SweepResult.export`, but made by the server, and for several runs too."""
        items, form = [items] if isinstance(items, str) else items, choose_format(path, form, table)
        _check_together(items)
        holds, is_study = FORMATS[form], len(items) > 1 or is_sweep(items[0])
        if holds in {"report", "bundle", "figures"}:
            name = holds if holds == "bundle" else f"{holds}.{form}"
        elif is_study:
            if holds == "strategies" or table not in {None, "table", *["runs"] * is_sweep(items[0])}:
                fix = "export anything else from one run at a time"
                raise InputError(f"a sweep has the tables 'table' and 'runs', and several runs the first; {fix}")
            name = f"{table or 'table'}.{form}"
        elif form == "tex":
            raise InputError(NO_LATEX)
        else:
            stem = table or holds
            name = f"{stem}.{form}" if stem in {holds, "events"} else f"tables/{quote(stem, safe='')}.{form}"
        if len(items) > 1:
            return write_file(self.download(f"/api/compare/{name}", runs=",".join(items), **choices), path)
        return write_file(self.download(f"{item_path(items[0])}/{name}", **choices), path)

    def import_bundle(self, bundle: PathName | Iterable[bytes]) -> Json:
        """Returns `sweep` (an id or None), `runs` (ids) and how many of them were `added`."""
        if isinstance(bundle, str | os.PathLike):
            with Path(bundle).expanduser().open("rb") as file:
                return self.import_bundle(file)
        headers = {"Content-Type": "application/octet-stream"}
        return dict(self.call("POST", "/api/bundles", content=bundle, headers=headers, timeout=3600))


def _check_together(items: Sequence[str]) -> None:
    if not items or (len(items) > 1 and any(map(is_sweep, items))):
        raise InputError("name one run, one sweep, or several runs")
