"""What a run gives back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from elude.core.contracts import Json
from elude.core.errors import InputError
from elude.core.metrics import as_columns, digest_of, in_parts
from elude.core.state import pack
from elude.core.version import PLATFORM
from elude.figures import plot
from elude.figures.report import run_report
from elude.figures.runs import printed_charts
from elude.results.bundles.writing import BundledRun, write_bundle
from elude.results.files.disk import PathName, write_file
from elude.results.files.formats import NO_LATEX, choose_format
from elude.results.files.strategies import Strategies, as_json, as_npz
from elude.results.files.tabular import data_extra, encode, table_of
from elude.results.verifying import Verification, verify
from elude.spec.description import Description, Run
from elude.spec.model import Spec


@dataclass(repr=False, eq=False)
class Result(Run):
    platform: str | None = PLATFORM
    error: str | None = None

    @classmethod
    def failed(cls, spec: Spec, error: str, versions: Mapping[str, int] | None = None) -> Self:
        """Of a local run that failed, nothing else is kept."""
        text = error.replace("\0", "").encode(errors="replace").decode()
        return cls(spec, as_columns(["best"], []), [], status="failed", versions=versions or {}, error=text)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.metrics)

    @property
    def iteration(self) -> int:
        return len(self.metrics["iteration"])

    def to_dict(self) -> Json:
        """The run as the REST API describes it."""
        return {
            "id": self.id,
            "name": self.spec.name,
            "status": self.status,
            "iteration": self.iteration,
            "iterations": self.iteration if self.status == "finished" else self.description.iterations,
            "spec": self.spec.to_dict(),
            "summary": self.summary,
            "digest": self.digest,
            "error": self.error,
            "engine_version": self.engine_version,
            "versions": dict(self.versions),
            "sources": dict(self.sources),
            "platform": self.platform,
        }

    def plot(self, name: str | None = None) -> Any:
        """A Plotly figure: the main chart, or the chart or picture of that name."""
        return plot(self, name)

    def to_pandas(self, table: str = "metrics") -> Any:
        """A data frame of the metrics, indexed by iteration, or of `events` or one of the problem's own tables."""
        frame = data_extra("pandas").DataFrame(table_of(self, table))
        return frame.set_index("iteration") if table == "metrics" else frame

    def export(self, path: PathName, table: str | None = None) -> Path:
        """Writes a report (.html), a bundle (.zip), charts (.pdf, .svg), a table (.csv, .parquet) or strategies."""
        return write_file(self.encoded(choose_format(path, table=table), table), path)

    def encoded(self, form: str, table: str | None = None, **choices: Any) -> Iterable[bytes]:
        """The file that `export` writes, for a key of `FORMATS`."""
        if choices or form == "tex":
            raise InputError(f"`{next(iter(choices))}` is for a sweep or several runs" if choices else NO_LATEX)
        if form in {"pdf", "svg"}:
            return [printed_charts(self, form)]
        if form == "html":
            return [run_report(self).html().encode()]
        if form == "bundle":
            return write_bundle([self.bundled()])
        if form in {"json", "npz"}:
            return (as_json if form == "json" else as_npz)(Strategies.of(self.strategies))
        parts = [table_of(self, table)] if table and table != "metrics" else in_parts(self.metrics)
        return encode(parts, "csv" if form == "csv" else "parquet")

    def bundled(self) -> BundledRun:
        finished, description = self.status == "finished", self.description_to_store()
        try:
            summary = self.summary if finished else None
        except Exception:  # A fault in a plug-in's summary must not lose its run. It shows when that is asked for.
            summary, description = {}, None
        own = ("id", "status", "error", "iteration", "engine_version", "versions", "sources", "platform")
        facts = {name: getattr(self, name) for name in own} | {
            "name": self.spec.name,
            "iterations": max(self.iteration, 1, description["iterations"] if description and not finished else 0),
            "digest": self.digest if finished else None,
            "columns": self.column_names,
            "summary": summary,
            "spec": self.spec.to_dict(),
            "description": description,
        }
        checkpoint = pack(self.state) if self.state else b""
        return BundledRun(facts, in_parts(self.metrics), self.events, Strategies.of(self.strategies), checkpoint)

    def verify(self, threads: int | None = None) -> Verification:
        """Runs the spec again here, and compares the digests."""
        return verify(self, self.platform, threads)

    def __getstate__(self) -> Json:
        """A copy needs no kind, wherever it is unpickled."""
        stored = {
            "stored_summary": self.summary,
            "stored_description": Description.from_json(self.description_to_store()),
        }
        return {each.name: getattr(self, each.name) for each in fields(self)} | stored

    def __repr__(self) -> str:
        return f"<Result {self.spec.name!r}: {self.iteration:,} iterations, digest {self.digest[:12]}>"
