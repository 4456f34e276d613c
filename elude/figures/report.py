"""Self-contained HTML reports: one file that opens anywhere and asks nothing of the network."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from typing import Self

from elude.core.contracts import Json
from elude.core.metrics import digest_of
from elude.figures.encoding import to_json
from elude.figures.runs import run_figures, run_pictures
from elude.figures.tables import cell_text, headline_measures, phase_table
from elude.figures.view import WHOLE, View
from elude.spec import yaml_text
from elude.spec.description import Run

POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"


class Report:
    """Parts appear in the order in which they are added. All text is shown as written."""

    def __init__(self, title: str) -> None:
        self.title = title
        self._parts = [f"<h1>{escape(title)}</h1>"]

    def heading(self, text: str, level: int = 2) -> Self:
        return self._add(f"<h{level:d}>{escape(text)}</h{level:d}>")

    def text(self, text: str) -> Self:
        return self._add(f"<p>{escape(text)}</p>")

    def code(self, text: str, summary: str) -> Self:
        """Preformatted text, folded away under `summary`."""
        return self._add(f"<details><summary>{escape(summary)}</summary><pre>{escape(text)}</pre></details>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Self:
        head = "".join(f"<th>{escape(name)}</th>" for name in header)
        body = ("".join(f"<td>{escape(cell_text(cell))}</td>" for cell in row) for row in rows)
        lines = "".join(f"<tr>{line}</tr>" for line in (head, *body))
        return self._add(f'<div class="table"><table>{lines}</table></div>')

    def figure(self, figure: Json) -> Self:
        content = to_json(figure).decode().replace("<", "\\u003c")
        return self._add(f'<figure><script type="application/json">{content}</script></figure>')

    def run(self, record: Run, view: View = WHOLE) -> Self:
        """A run's summary, figures and spec. If unfinished, it has no measures or digest, and only ended phases."""
        spec, summary, done = record.spec, record.summary, len(record.metrics["iteration"])
        kinds = f"Learner {spec.kind('learner')} on problem {spec.kind('problem')}"
        if finished := record.status == "finished":
            self.text(f"{kinds}: {done:,} iterations with seed {spec.seed}.")
        else:
            planned = record.description.iterations  # only a guess, for a run that ends with a budget
            count = f"{done:,} of {planned:,}" if planned >= done else f"{done:,}"
            progress = f"{record.status}, with {count} iterations done"
            self.text(f"{kinds}, with seed {spec.seed}. This run is not finished: {progress}.")
        tags = ", ".join(spec.labels.tags)
        for paragraph in filter(None, [spec.labels.notes, tags and f"Tags: {tags}", *summary.get("warnings", [])]):
            self.text(paragraph)
        if finished:
            measures = headline_measures(record.measures)
            self.table([measure.label.capitalize() for measure in measures], [[measure.value for measure in measures]])
        ended = [phase for phase in summary.get("phases", ()) if finished or phase["last"] <= done]
        if phases := phase_table({"phases": ended}):
            self.table(phases.header, phases.rows)
        for figure in (run_figures(record, view) | run_pictures(record)).values():
            self.figure(figure)
        self.code(yaml_text.write(spec.to_dict()), "Spec")
        return self.text(f"Digest: {digest_of(record.metrics)}") if finished else self

    def html(self) -> str:
        style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("report.css", "report.js"))
        plotly = files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8")
        parts = "\n".join(self._parts)
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
            '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
            f"<title>{escape(self.title)}</title><style>{style}</style></head>\n"
            f"<body><main>{parts}</main>\n<script>{plotly}</script><script>{script}</script></body></html>\n"
        )

    def _add(self, part: str) -> Self:
        self._parts.append(part)
        return self


def run_report(record: Run, view: View = WHOLE) -> Report:
    return Report(record.spec.name).run(record, view)
