"""Other tools' results from a CSV file, as people and spreadsheets save one. What is ambiguous is refused."""

import csv
import math
import re
import unicodedata
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from elude.core.contracts import Floats
from elude.core.errors import InputError
from elude.core.settings import MAX_ITERATIONS
from elude.spec.model import MAX_SEED
from elude.spec.sweeps.settings import MAX_RUNS

KEYS = {
    "learner": ("algorithm", "method", "optimizer", "optimiser", "solver"),
    "instance": ("problem", "function"),
    "seed": ("run", "trial"),
    "evaluations": ("evaluation", "evals", "fes", "nfev", "function_evaluations", "fitness_evaluations"),
}
"""With the other names that each may have."""
DETAILS = {"learner": KEYS["learner"], "instance": (*KEYS["instance"], "dimension", "dimensions", "dim")}
"""Further columns that describe a key. Rows that differ in one must not be pooled."""
COUNTERS = {"iteration", "iterations", "generation", "generations"}
DELIMITERS = ",;\t|"
MOST_TITLE_ROWS, MOST_METRICS, LONGEST_LABEL = 50, 200, 80
INVALID = {"na", "n/a", "#n/a", "#num!", "#div/0!", "#value!", "null", "none", "-"}
BLANK = np.frombuffer(bytes.fromhex("010000000000f87f"), "<f8").item()
"""A NaN of its own, since an empty cell says that nothing was recorded, and `nan` that the run went wrong."""

_SENSE = re.compile(r"\s*(?:[(\[]\s*(higher|lower)(?: is better)?\s*[)\]]|([↑↓]))\s*$")
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{group} '\u2019]\d{{3}})+)(?:[{mark}]\d*)?(?:e[-+]?\d+)?", re.ASCII
    )
    for mark, group in (".,", ",.")
}


class Key(NamedTuple):
    learner: str
    instance: str
    seed: int


@dataclass(frozen=True)
class Table:
    metrics: dict[str, str | None]
    """By name, `higher` or `lower` if the header says which is better."""
    runs: dict[Key, Floats]
    """Each run's rows in order: its evaluations, or NaN, and then the metrics."""


class _Refusal(InputError):
    def __init__(self, row: int, column: str, cause: str) -> None:
        super().__init__(f"row {row}{column and f', column {column}'}: {cause}")
        self.row = row


def is_blank(values: Floats) -> np.ndarray:
    return values.view("<u8") == np.float64(BLANK).view("<u8")


def read_table(path: Path) -> Table:
    try:
        return _under_either_mark(path, _Layout(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: its encoding is not UTF-8; in a spreadsheet, save it as 'CSV UTF-8'") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None


def _rows(path: Path, delimiter: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Numbered as a spreadsheet numbers them."""
    number = 0
    with path.open(encoding="utf-8-sig", newline="") as file:
        try:
            for number, row in enumerate(csv.reader(file, delimiter=delimiter, skipinitialspace=True), 1):
                yield number, [cell.strip() for cell in row]
        except csv.Error as error:
            if strict:
                raise _Refusal(number + 1, "", f"{error}; a quote may be left open") from None


def _name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", _SENSE.sub("", unicodedata.normalize("NFC", heading).lower()).strip("# \ufeff"))


class _Layout:
    """Where the header is, and what each column holds."""

    def __init__(self, path: Path) -> None:
        for self.delimiter in DELIMITERS:
            for self.row, self.header in islice(_rows(path, self.delimiter, strict=False), MOST_TITLE_ROWS):  # noqa: B020
                names = list(map(_name, self.header))
                found = {key: next((n for n in (key, *others) if n in names), None) for key, others in KEYS.items()}
                if found["learner"] and found["seed"]:
                    self.keys = {key: names.index(name) for key, name in found.items() if name}
                    self._sort_out(path, names)
                    return
        raise InputError(
            f"none of its first {MOST_TITLE_ROWS} rows is a header with the columns learner and seed; it should read "
            "learner, instance, seed, evaluations, and then a name for each metric"
        )

    def _sort_out(self, path: Path, names: list[str]) -> None:
        """A column of words is a note, and a first one with no heading holds the numbers of the rows."""
        for place, name in enumerate(names):
            if name and name in names[:place]:
                raise _Refusal(self.row, self.column(place), "another column has this name too; rename one")
        spare = {place: name for place, name in enumerate(names) if place not in self.keys.values()}
        self.details = {place: key for place, name in spare.items() for key in DETAILS if name in DETAILS[key]}
        left = {place for place, name in spare.items() if name not in {*COUNTERS, *KEYS["seed"]} and (name or place)}
        left, numeric = left - set(self.details), []
        for number, row in self.body(path):
            for place in [place for place in left if re.match(r"\W*\d|[-+]?(nan|inf)$", row[place], re.I)]:
                if not names[place]:
                    raise _Refusal(number, self.column(place), "this column has no heading; give it one, or delete it")
                left.remove(place)
                numeric.append(place)
            if not left:
                break
        if not 1 <= len(numeric) <= MOST_METRICS:
            raise InputError(f"it needs rows with 1 to {MOST_METRICS} columns of metrics, and has {len(numeric)}")
        self.metrics = {names[place]: place for place in sorted(numeric)}

    def body(self, path: Path) -> Iterator[tuple[int, list[str]]]:
        """Without empty rows, comments, and the headers of files that were joined."""
        width = len(self.header)
        for number, row in islice(_rows(path, self.delimiter), self.row, None):
            if any(row) and row != self.header and not (row[0].startswith("#") and not any(row[2:])):
                if any(row[width:]):
                    cause = "the row is longer than the header; put quotes around any value with a comma in it"
                    raise _Refusal(number, str(width + 1), cause)
                yield number, row + [""] * (width - len(row))

    def column(self, place: int) -> str:
        return f"{place + 1} ({self.header[place][:40]})" if self.header[place] else str(place + 1)

    def sense(self, place: int) -> str | None:
        found = _SENSE.search(self.header[place].lower())
        return found and (found[1] or ("higher" if found[2] == "↑" else "lower"))


def _under_either_mark(path: Path, layout: _Layout) -> Table:
    """A file has one decimal mark. Most numbers show which, as 0,5 and 1234.567 do; 1,234 does not."""
    readings, refusals = [], []
    for mark in ".,":
        try:
            readings.append(_Reading(path, layout, mark))
        except _Refusal as refusal:
            refusals.append(refusal)
    if not readings:
        raise max(refusals, key=lambda refusal: refusal.row)
    marked = readings[0].marked
    if len(readings) > 1 and (doubt := marked.get(",") or (layout.delimiter == ";" and marked.get("."))):
        row, place, text = doubt
        fix = "save the numbers with no thousands separator, and one of them with other than three decimals"
        raise _Refusal(row, layout.column(place), f"'{text}' may have decimals or thousands; {fix}")
    senses = {name: layout.sense(place) for name, place in layout.metrics.items()}
    return Table(senses, {key: readings[0].in_order(key) for key in readings[0].runs})


class _Reading:
    """The rows, if `mark` is the decimal mark."""

    def __init__(self, path: Path, layout: _Layout, mark: str) -> None:
        self._layout, self._mark = layout, mark
        self.marked: dict[str, tuple[int, int, str]] = {}
        """The first number with a point in it, and the first with a comma."""
        self.runs: dict[Key, array[float]] = {}
        self._details: dict[tuple[int, str], str] = {}
        keys, metrics = layout.keys, list(layout.metrics.values())
        for self._at, self._row in layout.body(path):
            instance = self._label(keys["instance"]) if "instance" in keys else ""
            key = Key(self._label(keys["learner"]), instance, self._whole(keys["seed"]))
            self._check_details(key)
            count = self._whole(keys["evaluations"]) if "evaluations" in keys else math.nan
            self.runs.setdefault(key, array("d")).extend((self._at, count, *map(self._number, metrics)))
            if len(self.runs) > MAX_RUNS:
                raise InputError(f"it holds more runs than the limit of {MAX_RUNS:,}")

    def _refusal(self, place: int, cause: str) -> _Refusal:
        return _Refusal(self._at, self._layout.column(place), cause)

    def _check_details(self, key: Key) -> None:
        for place, name in self._layout.details.items():
            given = self._row[place]
            if given and (first := self._details.setdefault((place, getattr(key, name)), given)) != given:
                cause = f"one {name} has both '{first[:40]}' and '{given[:40]}' here"
                raise self._refusal(place, f"{cause}; give each its own label in the column {name}, or delete this one")

    def _label(self, place: int) -> str:
        text = self._row[place]
        if not text:
            raise self._refusal(place, "this cell is empty; fill it in, as merged cells are not, or delete the row")
        if len(text) > LONGEST_LABEL or "\0" in text:
            raise self._refusal(place, f"a name is plain text of up to {LONGEST_LABEL} characters")
        return " ".join(unicodedata.normalize("NFC", text).split())

    def _whole(self, place: int) -> int:
        if not (0 <= (value := self._number(place)) <= MAX_SEED and value.is_integer()):
            raise self._refusal(place, f"this should be a whole number from 0 on, not '{self._row[place][:40]}'")
        return int(value)

    def _number(self, place: int) -> float:
        given = self._row[place]
        text = given.lower() if given.isascii() else " ".join(given.lower().replace("\u2212", "-").split())
        if _NUMBER[self._mark].fullmatch(text) and any(map(str.isdigit, text.partition("e")[0])):
            for mark in ".,":
                if mark in text:
                    self.marked.setdefault(mark, (self._at, place, given))
            return float(re.sub(rf"[^-+\de{self._mark}]", "", text).replace(",", "."))
        if not text or text in INVALID:
            return math.nan if text else BLANK
        if text.lstrip("+-") in {"nan", "inf", "infinity"}:
            return float(text)
        if any(pattern.fullmatch(text) for pattern in _NUMBER.values()):
            raise self._refusal(place, f"'{given[:40]}' has another decimal mark than the numbers before it; use one")
        raise self._refusal(place, f"'{given[:40]}' is not a number; write it with no unit, sign of percent or note")

    def in_order(self, key: Key) -> Floats:
        """By evaluations. A row that is there twice counts once."""
        rows = np.frombuffer(self.runs[key]).reshape(-1, 2 + len(self._layout.metrics))
        rows = rows[np.argsort(rows[:, 1], kind="stable")]
        again = np.flatnonzero(~(np.diff(rows[:, 1]) > 0))
        for at in again:
            if rows[at, 2:].tobytes() != rows[at + 1, 2:].tobytes():
                place = self._layout.keys.get("evaluations", self._layout.keys["seed"])
                cause = f"row {rows[at, 0]:.0f} has other values for the same learner, instance, seed and evaluations"
                curve = "" if "evaluations" in self._layout.keys else ", and a curve a column of evaluations"
                fix = f"give each run its own seed{curve}"
                raise _Refusal(int(rows[at + 1, 0]), self._layout.column(place), f"{cause}; {fix}")
        if len(rows) > MAX_ITERATIONS:
            raise InputError(f"a run of '{key.learner}' has more rows than the limit of {MAX_ITERATIONS:,}")
        return np.delete(rows, again, axis=0)[:, 1:]
