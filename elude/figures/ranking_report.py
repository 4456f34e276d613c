"""Reports of sweeps and comparisons, beside `elude.figures.report`'s of one run."""

from collections import Counter
from collections.abc import Iterable

from elude.core.contracts import Json
from elude.figures.report import Report
from elude.figures.studies import DEFAULT, MOST_INSTANCES, Shown, study_figures
from elude.figures.view import WHOLE
from elude.spec import yaml_text
from elude.spec.description import Run
from elude.spec.labels import best_first
from elude.statistics.estimates import in_words
from elude.statistics.overall import OUTCOMES
from elude.statistics.study import Study
from elude.statistics.table import instances_of, scales_of

MOST_ROWS = 1000


def sweep_report(name: str, spec: Json, study: Study, shown: Shown = DEFAULT) -> Report:
    groups = study.groups
    statuses = Counter(member.status for group in groups for member in group.members)
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    report = Report(name).text(f"{len(groups):,} cells on {len(groups[0].members):,} seeds: {counts}.")
    if notes := spec.get("notes"):
        report.text(str(notes))
    _add_study(report, study, shown)
    return report.code(yaml_text.write(spec), "Spec")


def comparison_report(study: Study, records: Iterable[Run], shown: Shown = DEFAULT) -> Report:
    """Each of `records` gets a section of its own, which the zoom applies to only if it counts iterations."""
    report = Report("Comparison of runs")
    by = study.chart(None, study.leading(shown.instance, shown.measure), shown.by)["by"]
    _add_study(report, study, shown)
    for record in records:
        report.heading(record.spec.name).run(record, shown.view if by == "iteration" else WHOLE)
    return report


def _add_study(report: Report, study: Study, shown: Shown) -> None:
    analysis = study.analysis(shown.measure)
    report.text(analysis["verdict"])
    if overall := analysis["overall"]:
        rows = ([each["learner"], f"{each['rank']:.2f}", *map(each.get, OUTCOMES)] for each in overall["learners"])
        report.table(["Learner", "Average rank", *map(str.capitalize, OUTCOMES)], rows)
    add_ranking(report, analysis)
    for figure in study_figures(study, shown).values():
        report.figure(figure)
    if study.goes_by_instance and len(study.instances) > MOST_INSTANCES and not shown.instance:
        report.text(f"These are the curves of the first {MOST_INSTANCES} instances; `instance` chooses any other.")


def add_ranking(report: Report, analysis: Json) -> Report:
    table, measures = analysis["table"], analysis["measures"]
    ranked = best_first(table)[:MOST_ROWS]
    names = {"instance": "Instance", "learner": "Learner"} if len(instances_of(table)) > 1 else {"label": "Cell"}
    names |= {"scale": "Scale"} if len(scales_of(table)) > 1 else {}
    rows = (
        [row["rank"], *(row[key] for key in names), f"{row['n']:,} of {row['runs']:,}", row["verdict"]]
        + [in_words(row["measures"].get(measure["name"])).replace(" ", "\N{NO-BREAK SPACE}") for measure in measures]
        for row in ranked
    )
    header = ["Rank", *names.values(), "Finished", "Verdict"]
    header += [measure["label"].capitalize() for measure in measures]
    report.table(header, rows).text("Each figure is a mean with its 95% interval.")
    if len(table) > MOST_ROWS:
        report.text(f"These are the first {MOST_ROWS:,} of {len(table):,} cells; the CSV table has them all.")
    return report
