"""One HTML report of the papers' experiments, with the verdicts first."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib import import_module

from elude.core.contracts import Json
from elude.core.errors import InputError, suggest
from elude.core.version import ENGINE_VERSION, VERSION
from elude.figures.report import Report
from elude.reproduce import PAPERS
from elude.reproduce.findings import Finding, Section
from elude.reproduce.lab import Lab, LabWatcher
from elude.results.files.disk import PathName, made_folder, write_files
from elude.spec import yaml_text

REPORT_NAME = "report.html"
METHOD = (
    "Every verdict is computed from the runs in this report. Bands and ± give 95% intervals of the mean. "
    "'Unclear' means that these runs cannot settle the claim either way."
)
QUICK = "This is the quick version, with fewer and shorter runs than the papers call for. Take it as a preview."


@dataclass(frozen=True)
class Paper:
    name: str
    title: str
    source: str
    sections: Sequence[Section]
    specs: dict[str, Json]

    @property
    def findings(self) -> list[Finding]:
        return [finding for section in self.sections for finding in section.findings]


def reproduce(
    out: PathName,
    papers: Sequence[str] = PAPERS,
    *,
    quick: bool = False,
    seeds: int | None = None,
    threads: int | None = None,
    watch: LabWatcher | None = None,
) -> list[Paper]:
    """Runs the experiments and writes `report.html`, `verdicts.json` and the specs as they were run to `out`."""
    if unknown := [name for name in papers if name not in PAPERS]:
        raise InputError(f"there is no paper '{unknown[0][:100]}'; {suggest(unknown[0], PAPERS)}")
    folder = made_folder(out)
    done = [_carry_out(Lab(name, quick, seeds, threads, watch)) for name in papers]
    verdicts = {paper.name: [asdict(finding) for finding in paper.findings] for paper in done}
    texts = {
        folder / REPORT_NAME: _report(done, quick).html(),
        folder / "verdicts.json": json.dumps({"quick": quick} | verdicts, indent=2) + "\n",
    }
    for paper in done:
        specs = made_folder(folder, "specs", paper.name)
        texts |= {specs / f"{name}.yaml": yaml_text.write(spec) for name, spec in paper.specs.items()}
    write_files({path: [text.encode()] for path, text in texts.items()})
    return done


def _carry_out(lab: Lab) -> Paper:
    module = import_module(f"elude.reproduce.{lab.paper}")
    return Paper(lab.paper, module.TITLE, module.SOURCE, list(module.sections(lab)), lab.specs)


def _report(papers: Sequence[Paper], quick: bool) -> Report:
    report = Report("Reproduction of " + " and ".join(paper.title for paper in papers))
    report.text(f"{METHOD} Made by elude {VERSION}, engine version {ENGINE_VERSION}.")
    if quick:
        report.text(QUICK)
    rows = [
        (paper.name, section.title.partition(":")[0], finding.claim, finding.verdict)
        for paper in papers
        for section in paper.sections
        for finding in section.findings
    ]
    report.table(("Paper", "Where", "Claim", "Verdict"), rows)
    for paper in papers:
        report.heading(paper.title[0].upper() + paper.title[1:]).text(paper.source)
        for section in paper.sections:
            _add_section(report, section)
        report.heading("The experiments, as they were run", 3)
        for name, spec in paper.specs.items():
            report.code(yaml_text.write(spec), f"{name}.yaml")
    return report


def _add_section(report: Report, section: Section) -> None:
    report.heading(section.title, 3)
    if section.text:
        report.text(section.text)
    for figure in section.figures:
        report.figure(figure)
    for table in section.tables:
        report.table(table.header, table.rows)
    for finding in section.findings:
        report.heading(f"{finding.claim}: {finding.verdict}", 4).text(finding.evidence)
