"""The field's usual table, in LaTeX: mean (standard error), the best in bold, marks for significance, and ranks."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from elude.core.contracts import Json
from elude.core.errors import InputError
from elude.figures.latex_text import PREAMBLE, escaped, stacked
from elude.figures.studies import measure_of
from elude.spec.labels import best_first
from elude.statistics.estimates import t_factor
from elude.statistics.overall import OUTCOMES
from elude.statistics.table import instances_of, scales_of

MOST_COLUMNS, MOST_ROWS = 5, 32
"""In one float. A larger table goes on in further ones."""
FLOATS_PER_FLUSH = 12
RULES = "".join(f"\\providecommand{{\\{name}rule}}{{\\hline}}" for name in ("top", "mid", "bottom"))

Rows = list[list[str]]


def latex_table(analysis: Json) -> str:
    """Floats to `\\input`. They need no package, and use the rules of booktabs if that is loaded."""
    if not (measure := measure_of(analysis)):
        raise InputError("there is no table yet, as no run has finished with a valid result")
    table = analysis["table"]
    header, body, footer = (_by_instance if len(instances_of(table)) > 1 else _by_cell)(analysis)
    parts = product(range(1, len(header), MOST_COLUMNS), range(0, len(body), MOST_ROWS))
    lines = [PREAMBLE]
    for number, (left, top) in enumerate(parts):
        sections = [[header], body[top : top + MOST_ROWS], footer if top + MOST_ROWS >= len(body) else []]
        cut = [[[row[0], *row[left : left + MOST_COLUMNS]] for row in rows] for rows in sections if rows]
        caption = f"{_heading(measure)}, continued." if number else " ".join(_caption(analysis, measure))
        lines += [r"\clearpage"] * (number % FLOATS_PER_FLUSH == FLOATS_PER_FLUSH - 1) + table_float(caption, cut)
    return "\n".join(lines) + "\n"


def table_float(caption: str, sections: Sequence[Rows]) -> list[str]:
    columns = len(sections[0][0]) - 1
    environment = "table*" if columns > 3 else "table"
    rows = ["\n".join(" & ".join(row) + r" \\" for row in section) for section in sections]
    return [
        f"\\begin{{{environment}}}[tp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}" + RULES,
        f"\\caption{{{caption}}}",
        f"\\begin{{tabular}}{{l{'c' * columns}}}",
        r"\toprule",
        "\n\\midrule\n".join(rows),
        r"\bottomrule",
        r"\end{tabular}",
        f"\\end{{{environment}}}",
    ]


def _by_instance(analysis: Json) -> tuple[list[str], Rows, Rows]:
    learners, body, footer = list(dict.fromkeys(row["learner"] for row in analysis["table"])), [], []
    for instance, rows in instances_of(analysis["table"]).items():
        entries = dict(zip((row["learner"] for row in rows), _entries(rows, analysis["measure"]), strict=True))
        body.append([stacked(instance, 24, "l"), *(entries.get(name, "--") for name in learners)])
    if overall := analysis["overall"]:
        found, best = {each["learner"]: each for each in overall["learners"]}, overall["learners"][0]["rank"]
        ranks = {name: bold(f"{each['rank']:.2f}", each["rank"] == best) for name, each in found.items()}
        records = {name: "/".join(str(each[outcome]) for outcome in OUTCOMES) for name, each in found.items()}
        lines = {"Wins/ties/losses": records, "Average rank": ranks}
        footer = [[title, *(line.get(name, "--") for name in learners)] for title, line in lines.items()]
    return ["Instance", *(stacked(name, 16, "c") for name in learners)], body, footer


def _by_cell(analysis: Json) -> tuple[list[str], Rows, Rows]:
    rows = best_first(analysis["table"])
    scales = len(scales_of(rows)) > 1
    body = [
        [stacked(row["learner"], 30, "l"), *[stacked(row["scale"], 24, "c")] * scales, entry, str(row["rank"] or "--")]
        for row, entry in zip(rows, _entries(rows, analysis["measure"]), strict=True)
    ]
    return ["", *["Scale"] * scales, "Mean (s.e.)", "Rank"], body, []


def _entries(rows: Sequence[Json], measure: str) -> Iterator[str]:
    """Rows that are read together get one format."""
    found = [row["measures"].get(measure) for row in rows]
    known = [each for each in found if each and each["mean"] is not None]
    form = _format([abs(each["mean"]) for each in known], [error for each in known if (error := _error(each))])
    for row, each in zip(rows, found, strict=True):
        if not each:
            text = "--"
        elif each["mean"] is None:
            counts = {"never": each["never"], "no value": each["invalid"]}
            text = ", ".join(f"{word} in {count}/{each['n']}" for word, count in counts.items() if count) or r"$\infty$"
        else:
            error = _error(each)
            text = format(each["mean"], form) + (
                "" if error is None else f" ({error:{'.1e' if 'e' in form else form}})"
            )
            text = "$-$" + text[1:] if text.startswith("-") else text
        yield bold(text, row["rank"] == 1) + r"\rlap{$^\dagger$}" * (row["verdict"] == "worse")


def _error(estimate: Json) -> float | None:
    return None if estimate["high"] is None else (estimate["high"] - estimate["mean"]) / t_factor(estimate["n"])


def _format(means: Sequence[float], errors: Sequence[float]) -> str:
    """Three digits of the smallest mean, or up to six to reach the first of the smallest error."""
    smallest, largest = min(filter(None, means), default=1), max(means, default=1)
    if smallest < 1e-3 or largest >= 1e6:
        return ".2e"
    least = 2 - math.floor(math.log10(smallest))
    return f".{max(0, least, min(-math.floor(math.log10(min(errors, default=1))), least + 3))}f"


def bold(text: str, wanted: bool) -> str:
    return f"\\textbf{{{text}}}" if wanted else text


def _heading(measure: Json) -> str:
    return escaped(measure["label"][:1].upper() + measure["label"][1:])


def _caption(analysis: Json, measure: Json) -> Iterator[str]:
    counts = sorted({each["n"] for row in analysis["table"] if (each := row["measures"].get(measure["name"]))})
    runs = str(counts[0]) + (f" to {counts[-1]}" if counts[1:] else "") + (" run" if counts == [1] else " runs")
    yield f"{_heading(measure)} ({measure['better']} is better): mean (standard error) of {runs}."
    yield "The best is in bold."
    if comparisons := analysis["comparisons"]:
        paired = {bool(each["pairs"]) for each in comparisons}
        pairing = ", paired by seed" + " where seeds are shared" * (False in paired) if True in paired else ""
        yield rf"$\dagger$: significantly worse than the best ($p < 0.05$, rank tests{pairing}, Holm's correction)."
    if overall := analysis["overall"]:
        test = "Friedman's test" if len(overall["learners"]) > 2 else "The sign test"
        p = "< 0.001" if overall["p"] < 0.001 else f"= {overall['p']:.3f}"
        yield "Wins, ties and losses count these tests against every other learner."
        yield f"{test} over {len(overall['instances'])} instances gives $p {p}$;"
        yield f"Nemenyi's critical difference is {overall['critical_difference']:.2f}."
