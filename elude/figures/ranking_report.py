"""Reports of sweeps and comparisons, beside `elude.figures.report`'s of one run."""

from collections.abc import Iterable

from elude.core.contracts import Json
from elude.figures.report import Report
from elude.figures.sweeps import curves_figure
from elude.figures.view import WHOLE, View
from elude.spec import yaml_text
from elude.spec.description import Run
from elude.spec.labels import best_first
from elude.statistics.estimates import in_words
from elude.statistics.table import scales_of

MOST_ROWS = 1000


def sweep_report(sweep: Json, *curves: Json, view: View = WHOLE) -> Report:
    """`sweep` is as the REST API describes it. Each of `curves` becomes a chart."""
    counts = ", ".join(f"{count:,} {status}" for status, count in sweep["counts"].items())
    report = Report(sweep["name"]).text(f"{len(sweep['table']):,} cells on {len(sweep['seeds']):,} seeds: {counts}.")
    if notes := sweep["spec"].get("notes"):
        report.text(str(notes))
    _add_ranking(report, sweep)
    for each in curves:
        report.figure(view.zoom(curves_figure(each, view=view)))
    return report.code(yaml_text.write(sweep["spec"]), "Spec")


def comparison_report(analysis: Json, records: Iterable[Run], view: View = WHOLE) -> Report:
    report = Report("Comparison of runs")
    _add_ranking(report, analysis)
    for record in records:
        report.heading(record.spec.name).run(record, view)
    return report


def _add_ranking(report: Report, analysis: Json) -> None:
    table, measures = analysis["table"], analysis["measures"]
    ranked = best_first(table)[:MOST_ROWS]
    scale = ["scale"] if len(scales_of(table)) > 1 else []
    rows = (
        [row["rank"], row["label"], *(row[key] for key in scale), f"{row['n']:,} of {row['runs']:,}", row["verdict"]]
        + [in_words(row["measures"].get(measure["name"])).replace(" ", "\N{NO-BREAK SPACE}") for measure in measures]
        for row in ranked
    )
    header = ["Rank", "Cell", *map(str.capitalize, scale), "Finished", "Verdict"]
    header += [measure["label"].capitalize() for measure in measures]
    report.text(analysis["verdict"]).table(header, rows).text("Each figure is a mean with its 95% interval.")
    if len(table) > MOST_ROWS:
        report.text(f"These are the leading {MOST_ROWS:,} of {len(table):,} cells; the CSV table has them all.")
