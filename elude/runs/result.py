"""What a run gives back."""

import os
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from elude.contracts import Json
from elude.files.exporting import choose_format, exported, table_of
from elude.files.packing import write_file
from elude.files.tabular import data_extra
from elude.metrics import digest_of
from elude.spec.description import Description, Run
from elude.version import PLATFORM

if TYPE_CHECKING:
    from elude.runs.verifying import Verification


@dataclass(repr=False, eq=False)
class Result(Run):
    platform: str | None = PLATFORM
    error: str | None = None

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
            "platform": self.platform,
        }

    def plot(self, name: str | None = None) -> Any:
        """A Plotly figure: the main chart, or the chart or picture of that name."""
        from elude.figures import plot

        return plot(self, name)

    def to_pandas(self, table: str = "metrics") -> Any:
        """A data frame of the metrics, indexed by iteration, or of `events` or one of the problem's own tables."""
        frame = data_extra("pandas").DataFrame(table_of(self, table))
        return frame.set_index("iteration") if table == "metrics" else frame

    def export(self, path: str | os.PathLike[str], table: str | None = None) -> Path:
        """Writes a report (.html), a bundle (.zip), a table (.csv, .parquet) or the strategies (.json, .npz)."""
        return write_file(exported(self, choose_format(path, table=table), table), path)

    def verify(self, threads: int | None = None) -> "Verification":
        """Runs the spec again here, and compares the digests."""
        from elude.runs.verifying import verify

        return verify(self, threads)

    def __getstate__(self) -> Json:
        """A copy needs no kind, wherever it is unpickled."""
        stored = {
            "stored_summary": self.summary,
            "stored_description": Description.from_json(self.description_to_store()),
        }
        return {each.name: getattr(self, each.name) for each in fields(self)} | stored

    def __repr__(self) -> str:
        return f"<Result {self.spec.name!r}: {self.iteration:,} iterations, digest {self.digest[:12]}>"
