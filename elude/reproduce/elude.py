"""The ELUDE paper's Figures 3 to 6, and its claims about other schedules."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, median

from elude.core.contracts import Floats, Json
from elude.core.search.levels import RECOVERED, recovery
from elude.figures.sweeps import curves_figure
from elude.figures.tables import Table
from elude.reproduce.findings import Finding, Section, Verdict, all_of, in_each, lower_than, within
from elude.reproduce.lab import Lab
from elude.results.run import Result
from elude.results.sweep import SweepResult
from elude.statistics.curves import curve
from elude.statistics.estimates import estimate, in_words

TITLE = "the ELUDE paper"
SOURCE = (
    "Mujtaba, Baig, Halim and Iqbal: Self-motivated and task-oriented, multi-dimensional learning in a dynamic and "
    "uncertain environment without human intervention. The paper judges by 'best', the luckiest of an iteration's 32 "
    f"trials, so a phase counts as learned if best averages {RECOVERED} over its last tenth. 'Held out' is the same "
    "strategy's score in worlds that the learner never saw. Recovery is the number of iterations until best first "
    f"reaches {RECOVERED}."
)

QUICKLY = 100
"""Iterations: a tenth of one of the paper's phases."""
MUCH_FASTER = 2
ALIKE = 0.1
"""Two final levels this close count as the same."""

PREVIEW = {"sweep.seeds": 4, "problem.steps": 120, "problem.phases.*.iterations": 120}

Runs = Sequence[Result]


def sections(lab: Lab) -> Iterator[Section]:
    yield _figure_3(lab.run("figure-3", quick=PREVIEW))
    sequence = lab.run("figures-4-and-5", quick=PREVIEW)
    informed, without_archive, regular = (list(sequence.runs_of(cell)) for cell in range(3))
    yield _figure_4(sequence, informed)
    yield _figure_5(sequence, without_archive)

    earlier = list(lab.run("earlier-runs", quick=PREVIEW | {"sweep.seeds": 1}).runs)
    filled = lab.run("figure-6", {"learner.archive.from_runs": earlier}, PREVIEW)
    yield _figure_6(filled, without_archive, regular, {run.spec.problem.spans[0].label for run in earlier})

    shorter = {"sweep.variants.0": {"problem.schedule": {"shortest": 60, "longest": 180}}}
    yield _other_schedules(lab.run("schedules", quick=PREVIEW | shorter), regular)


def _figure_3(sweep: SweepResult) -> Section:
    runs = list(sweep.runs)
    before, after = _best_at_ends(runs)
    verdict = all_of(within(before, low=RECOVERED), within(after, high=RECOVERED))
    evidence = f"Best ends at {_words(before)} before the change and at {_words(after)} after it."
    finding = Finding("Plain PSO fails to learn after a change", verdict, evidence)
    return Section("Figure 3: plain PSO", "", [_fitness(sweep, 0)], [_phases(runs)], [finding])


def _figure_4(sweep: SweepResult, runs: Runs) -> Section:
    times = _recoveries(runs)[1:]
    verdict = in_each(_in_most([time <= QUICKLY for time in phase]) for phase in times)
    counts = ", ".join(str(sum(time <= QUICKLY for time in phase)) for phase in times)
    evidence = f"After the {len(times)} changes, {counts} of {len(runs)} runs recover within {QUICKLY} iterations."
    finding = Finding("PSO that is told of a change learns again quickly", verdict, f"{evidence} Most must, each time.")
    text = f"Its regret over the whole sequence is {_words([run.summary['regret'] for run in runs])}."
    return Section("Figure 4: PSO that restarts when told", text, [_fitness(sweep, 0)], [_phases(runs)], [finding])


def _figure_5(sweep: SweepResult, runs: Runs) -> Section:
    ends = _best_at_ends(runs)
    verdict = in_each(within(phase, low=RECOVERED) for phase in ends)
    evidence = f"Best ends its phases at {'; '.join(map(_words, ends))}. Each interval must lie above {RECOVERED}."
    finding = Finding("ELUDE learns every phase without being told of a change", verdict, evidence)
    return Section("Figure 5: ELUDE without its archive", "", [_fitness(sweep, 1)], [_phases(runs)], [finding])


def _figure_6(sweep: SweepResult, without_archive: Runs, empty_at_first: Runs, known_tasks: set[str]) -> Section:
    runs = list(sweep.runs)
    known = [place for place, span in enumerate(runs[0].spec.problem.spans) if place and span.label in known_tasks]
    with_it, without = _recoveries(runs), _recoveries(without_archive)
    verdicts = {place: _much_faster(with_it[place], without[place]) for place in known}
    times = "; ".join(
        f"phase {place + 1}, {_time(with_it[place])} against {_time(without[place])} ({verdict})"
        for place, verdict in verdicts.items()
    )
    evidence = (
        f"Median recovery in each known phase after a change, with the archive and without: {times}. "
        f"It must be significantly lower by a rank test, and at most 1/{MUCH_FASTER} as long."
    )
    finding = Finding("The archive recovers a known phase much faster", in_each(verdicts.values()), evidence)
    rows = [
        (name, _words([run.summary["regret"] for run in each]), *map(_time, _recoveries(each)))
        for name, each in (("filled", runs), ("empty at first", empty_at_first), ("none", without_archive))
    ]
    header = ("Archive", "Regret", *(f"Recovery {place + 1}" for place in range(len(rows[0]) - 2)))
    text = (
        f"The archive starts with one strategy from an earlier run on each of: {'; '.join(sorted(known_tasks))}. "
        "The second table sets its regret, and each phase's median recovery, beside those with no such start."
    )
    tables = [_phases(runs), Table(header, rows)]
    return Section("Figure 6: ELUDE with a filled archive", text, [_fitness(sweep, 0)], tables, [finding])


def _much_faster(first: Sequence[float], second: Sequence[float]) -> Verdict:
    much: Verdict = "holds" if MUCH_FASTER * median(first) <= median(second) else "partly holds"
    return all_of(lower_than(first, second), much)


def _other_schedules(sweep: SweepResult, regular: Runs) -> Section:
    claims = (
        ("Phases of irregular length are learned alike", -ALIKE, ALIKE),
        ("Phases in random order are learned alike", -ALIKE, ALIKE),
        ("Phases of 50 iterations are too short", -math.inf, -ALIKE),
    )
    findings, figures = [], []
    for cell, (claim, low, high) in enumerate(claims):
        runs = sweep.runs_of(cell)
        gaps = [_gap(run, usual) for run, usual in zip(runs, regular, strict=True)]
        rule = f"within ±{ALIKE}" if high > 0 else f"below {high}"
        evidence = f"Final held-out levels differ from the regular sequence's by {_words(gaps)}; that must lie {rule}."
        findings.append(Finding(claim, within(gaps, low, high), evidence))
        figures.append(_fitness(sweep, cell) if high < 0 else _one_run(sweep, cell))
    text = (
        "Each phase's final held-out level is set against that of the same task and seed in the paper's regular "
        "sequence. Where every seed has its own schedule, the chart shows the first seed."
    )
    return Section("Text: other schedules", text, figures, [], findings)


def _gap(run: Result, regular: Result) -> float:
    usual = defaultdict(list)
    for phase in regular.summary["phases"]:
        usual[phase["label"]].append(phase["final"])
    return fmean(phase["final"] - fmean(usual[phase["label"]]) for phase in run.summary["phases"])


def _best(runs: Runs) -> list[list[Floats]]:
    """The paper's measure, by phase and then by run."""
    return [[run.metrics["best"][span.first - 1 : span.last] for run in runs] for span in runs[0].spec.problem.spans]


def _best_at_ends(runs: Runs) -> list[list[float]]:
    return [[float(best[len(best) * 9 // 10 :].mean()) for best in phase] for phase in _best(runs)]


def _recoveries(runs: Runs) -> list[list[float]]:
    """By the paper's rule, which one lucky trial can meet. A run's summary judges by held-out fitness instead."""
    return [[math.inf if (time := recovery(best, (0, 1))) is None else time for best in phase] for phase in _best(runs)]


def _in_most(outcomes: Sequence[bool]) -> Verdict:
    return "unclear" if 2 * sum(outcomes) == len(outcomes) else "holds" if fmean(outcomes) > 0.5 else "fails"


def _words(values: Sequence[float]) -> str:
    return in_words(estimate(values))


def _time(times: Sequence[float]) -> str:
    return "never" if median(times) == math.inf else f"{median(times):g}"


def _phases(runs: Runs) -> Table:
    phases = zip(*(run.summary["phases"] for run in runs), strict=True)
    rows: list[tuple[str, ...]] = []
    for phase, best, times in zip(phases, _best_at_ends(runs), _recoveries(runs), strict=True):
        name, never = f"{len(rows) + 1}. {phase[0]['label']}", f"{times.count(math.inf)} of {len(runs)}"
        rows.append((name, _words(best), _words([each["final"] for each in phase]), _time(times), never))
    return Table(("Phase", "Best at the end", "Held out at the end", "Median recovery", "Never recovered"), rows)


def _fitness(sweep: SweepResult, cell: int) -> Json:
    best, held_out = (sweep.curves(column, [cell]) for column in ("best", "held_out"))
    both = [
        each["curves"][0] | {"cell": None, "label": name} for name, each in (("held out", held_out), ("best", best))
    ]
    return curves_figure(best | {"curves": both}, f"{sweep.spec.cells[cell].label}, {len(sweep.spec.seeds)} seeds")


def _one_run(sweep: SweepResult, cell: int) -> Json:
    run = sweep.runs_of(cell)[0]
    lines = [
        {"cell": None, "label": name.replace("_", " ")} | curve([run.metrics[name]]) for name in ("held_out", "best")
    ]
    own = {"curves": lines, "phases": [vars(span) for span in run.spec.problem.spans]}
    return curves_figure(sweep.curves("best", [cell]) | own, f"{sweep.spec.cells[cell].label}, seed {run.spec.seed}")
