"""The classifier paper's Figures 3 to 5 and its case 10, with a verdict on each of its claims."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from elude.figures.sweeps import curves_figure
from elude.figures.tables import Table
from elude.reproduce.findings import Finding, Section, Verdict, all_of, in_each, within
from elude.reproduce.lab import Lab
from elude.results.run import Result
from elude.results.sweep import SweepResult
from elude.statistics.estimates import estimate, in_words

TITLE = "the classifier paper"
SOURCE = (
    "Baghdadchi: A learning model for intelligent agents based on classifier systems and approximate reasoning. It "
    "gives no terrain and no counts of moves, so only its qualitative claims can be checked. The defaults were tuned "
    "to them on the built-in terrain; each claim is therefore also tried on fresh random terrains. 'Late' means runs "
    "151-200, and late gain is the fall in moves from runs 51-100 to late. A verdict rests on the 95% interval over "
    "seeds, on the built-in terrain."
)

LEVELS, ADAPTIVENESS = "123", "xyz"
NINE = [level + letter for level in LEVELS for letter in ADAPTIVENESS]
CASES = [*NINE, "fuzzy"]
FIRST, EARLY, LATE = (1, 1), (1, 10), (151, 200)

Protocol = Mapping[str, Result]
"""One run of each case, on one terrain and seed."""
Quantities = Callable[[Protocol], dict[str, float]]


def _mean(run: Result, column: str, runs: tuple[int, int]) -> float:
    return fmean(run.metrics[column][runs[0] - 1 : runs[1]])


def _each(cases: Sequence[str], measure: Callable[[Result], float]) -> Quantities:
    return lambda protocol: {case: measure(protocol[case]) for case in cases}


def _differences(pairs: Sequence[Sequence[str]], measure: Callable[[Result], float]) -> Quantities:
    return lambda protocol: {f"{a} - {b}": measure(protocol[a]) - measure(protocol[b]) for a, b in pairs}


def _late(run: Result) -> float:
    return float(run.summary["late_moves"])


def _gain(run: Result) -> float:
    return 100 * float(run.summary["late_gain"])


def _rise(column: str, scale: float = 100) -> Callable[[Result], float]:
    return lambda run: scale * (_mean(run, column, LATE) - _mean(run, column, EARLY))


def _unsteadiness(protocol: Protocol) -> dict[str, float]:
    def spread(case: str) -> float:
        windows = [(first, first + 9) for first in range(11, 200, 10)]
        ratios = [_mean(protocol[case], "moves", runs) / _mean(protocol["1z"], "moves", runs) for runs in windows]
        return 100 * (max(ratios) / min(ratios) - 1)

    return {f"{case}/1z": spread(case) for case in ("2z", "3z")}


@dataclass(frozen=True)
class Claim:
    """It holds where every quantity lies between the bounds."""

    text: str
    what: str
    quantities: Quantities
    low: float = -math.inf
    high: float = math.inf
    combined: Callable[[list[Verdict]], Verdict] = in_each

    def finding(self, seeds: Sequence[Protocol], terrains: Sequence[Protocol]) -> Finding:
        found = [self.quantities(protocol) for protocol in seeds]
        samples = {name: [each[name] for each in found] for name in found[0]}
        verdict = self.combined([within(values, self.low, self.high) for values in samples.values()])
        figures = ", ".join(f"{name}: {in_words(estimate(values))}" for name, values in samples.items())
        bounds = [f"{side} {at:g}" for side, at in (("above", self.low), ("below", self.high)) if math.isfinite(at)]
        fresh = sum(all(self.low < value < self.high for value in self.quantities(each).values()) for each in terrains)
        evidence = f"{self.what}, to be {' and '.join(bounds)}. {figures}."
        return Finding(self.text, verdict, f"{evidence} It holds on {fresh} of {len(terrains)} fresh terrains.")


_X, _Z = ([level + letter for level in LEVELS] for letter in "xz")
CLAIMS = (
    Claim(
        "More adaptiveness helps at every direction level",
        "Late moves saved",
        _differences([(level + a, level + b) for level in LEVELS for a, b in ("xy", "yz")], _late),
        low=0,
    ),
    Claim(
        "More direction helps at every adaptiveness",
        "Late moves saved",
        _differences([(a + letter, b + letter) for letter in ADAPTIVENESS for a, b in ("12", "23")], _late),
        low=0,
    ),
    Claim(
        "The one-cell rule raises the chance of capture",
        "Rise in late success, in points",
        _differences([("2x", "1x")], lambda run: 100 * _mean(run, "success", LATE)),
        low=0,
    ),
    Claim("z improves all through the block", "Late gain in %", _each(_Z, _gain), low=3),
    Claim(
        "In series 3, more adaptiveness prolongs learning",
        "Rise in late gain, in points",
        _differences([("3z", "3x")], _gain),
        low=0,
    ),
    Claim("x learns only early", "Late gain in %", _each(_X, _gain), low=-10, high=10),
    Claim(
        "x changes little overall",
        "Fall in moves from run 1 to late, in %",
        _each(_X, lambda run: 100 * (1 - _late(run) / _mean(run, "moves", FIRST))),
        low=-20,
        high=20,
        combined=lambda verdicts: all_of(*verdicts),
    ),
    Claim(
        "Direction rescales the z curve",
        "How far the ratio of moves varies after run 10, by tens of runs, in %",
        _unsteadiness,
        high=15,
    ),
    Claim(
        "Case 10 shifts from heading to experience",
        "Rise in the membership of 'dominant' from runs 1-10 to late",
        _each(["fuzzy"], _rise("dominant", scale=1)),
        low=0,
    ),
    Claim(
        "In the nine cases that balance stays fixed",
        "Rise in the share of moves from a rewarded percept, from runs 1-10 to late, in points",
        _each(NINE, _rise("experienced")),
        low=-10,
        high=10,
    ),
    Claim(
        "Random moves seldom succeed",
        "Success in run 1, in %",
        _each(["1x"], lambda run: 100 * _mean(run, "success", FIRST)),
        high=50,
    ),
    Claim(
        "Knowledge grows for life",
        "Classifiers gained in the late runs",
        _each(["3z"], lambda run: float(run.metrics["classifiers"][199] - run.metrics["classifiers"][149])),
        low=0,
    ),
    Claim(
        "Case 10 is best (suggested, never stated)",
        "Late moves saved against the best of the nine",
        lambda protocol: {"fuzzy": min(_late(protocol[case]) for case in NINE) - _late(protocol["fuzzy"])},
        low=0,
    ),
)


def sections(lab: Lab) -> Iterator[Section]:
    sweep = lab.run("ten-cases", quick={"problem.blocks": 300, "sweep.seeds": 4})
    one_of_each_size = {"problem.terrain.seed": [1], "learner.case": CASES}
    fresh = lab.run("fresh-terrains", quick={"problem.blocks": 128, "sweep.grid": one_of_each_size})
    for index, level in enumerate(LEVELS):
        cells = range(3 * index, 3 * index + 3)
        yield _curves(f"Figure {index + 3}: direction level {level}", sweep, cells, ["moves"])
    yield _curves("Case 10: fuzzy selection, beside 3z", sweep, range(8, 10), ["moves", "experienced"])
    seeds, terrains = _protocols(sweep), _protocols(fresh)
    findings = [claim.finding(seeds, terrains) for claim in CLAIMS]
    yield Section("The claims", findings=[*findings, _straight_capture(sweep.runs[0])])


def _protocols(sweep: SweepResult) -> list[Protocol]:
    protocols: dict[object, dict[str, Result]] = defaultdict(dict)
    for run in sweep.runs:
        protocols[run.spec.problem.settings.terrain, run.spec.seed][run.spec.learner_settings.case] = run
    return list(protocols.values())


def _curves(title: str, sweep: SweepResult, cells: Sequence[int], columns: Sequence[str]) -> Section:
    figures = [curves_figure(sweep.curves(column, list(cells))) for column in columns]
    windows = {"run 1": FIRST, "runs 11-20": (11, 20), "runs 51-100": (51, 100), "late": LATE}
    rows = []
    for cell in cells:
        runs = list(sweep.runs_of(cell))
        moves = [in_words(estimate([_mean(run, "moves", window) for run in runs])) for window in windows.values()]
        rows.append([CASES[cell], *moves, f"{fmean(_mean(run, 'success', LATE) for run in runs):.1%}"])
    return Section(title, "", figures, [Table(["case", *windows, "late success"], rows)])


def _straight_capture(run: Result) -> Finding:
    obstacles = run.summary["maze"]["obstacles_around"]
    percent = 100 * (1 / 8) ** 3 * 7.5 * ((8 - obstacles) / 8) ** 3
    return Finding(
        "A straight three-step capture has a chance of about 0.8%",
        "holds" if round(percent, 1) == 0.8 else "fails",
        f"The paper's formula, (1/8)^3 x 7.5 x ((8 - {obstacles:.2f}) / 8)^3, gives {percent:.3f}%. Only this "
        "arithmetic is checked: the paper does not explain the 7.5, and at most 7 such paths exist.",
    )
