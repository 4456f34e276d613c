"""Mazes as people write them."""

import re
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator, model_validator

from elude.core.errors import InputError
from elude.core.settings import Settings

FREE, OBSTACLE, TARGET = range(3)
MAX_SIDE = 512
MAX_CHARACTERS = 5 * MAX_SIDE**2
"""Room for the largest maze with every cell quoted and followed by a comma and a space."""

Grid = NDArray[np.uint8]

USUAL_SYMBOLS = {"free": ".*0", "obstacle": "OQT#1", "target": "FG9"}
_LINE_END = re.compile(r"\r{0,2}\n|\r")
_DELIMITER = re.compile(r"[,;\t]")
_DIGIT_AS_FLOAT = re.compile(r"(\d)(?:\.0*|(?:\.0*)?[eE]\+00)")
"""How NumPy and pandas save a grid of digits."""
_MOVING_AI_HEADING = re.compile(r"\s*type +octile\s+height +(\d{1,9})\s+width +(\d{1,9})\s+map\b", re.IGNORECASE)
_MOVING_AI_SYMBOLS = {"@": OBSTACLE, "W": OBSTACLE, "S": FREE}
"""Out of bounds, water and swamp. Its trees (T) and its ground (.) are usual symbols."""
_MATRIX_START = re.compile(r"\s*(\w+ *= *)?([\w.]+\()?[\[(]")
_INNER_BRACKETS = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_QUOTED = re.compile(r'"([^"]*)"')
_QUOTED_OR_COMMENT = re.compile(r'("[^"\n]*")|#.*')
_BLANKS_FIX = "if a space is a free cell, say so with legend: {free: ' '}"
_YAML_FIX = "in YAML, write 'map: |' and below it one indented row per line"


class Legend(Settings):
    """The symbols of a map. Letter case does not matter, and a symbol that you assign loses its usual meaning."""

    free: str = Field(USUAL_SYMBOLS["free"], min_length=1, max_length=100)
    """Symbols of free cells. Include a space if the map leaves them blank."""
    obstacle: str = Field(USUAL_SYMBOLS["obstacle"], min_length=1, max_length=100)
    """Symbols of obstacles."""
    target: str = Field(USUAL_SYMBOLS["target"], min_length=1, max_length=100)
    """Symbols of targets."""

    @model_validator(mode="before")
    @classmethod
    def _given_symbols_win(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        given = {
            name: "".join(map(str, value)) if isinstance(value, list) else str(value) if type(value) is int else value
            for name, value in data.items()
        }
        taken = "".join(value for value in given.values() if isinstance(value, str)).upper()
        return {name: "".join(s for s in usual if s not in taken) for name, usual in USUAL_SYMBOLS.items()} | given

    @field_validator("*", mode="before")
    @classmethod
    def _not_a_comment(cls, value: Any) -> Any:
        if value is None:
            raise ValueError("no symbol is given; put them in quotes, as YAML takes # for a comment")
        return value

    @model_validator(mode="after")
    def _unambiguous(self) -> Self:
        meanings = self.meanings()
        for meaning, symbols in enumerate((self.free, self.obstacle, self.target)):
            for symbol in symbols:
                if meanings[symbol.upper()] != meaning:
                    raise ValueError(f"{symbol!r} has two meanings; keep one")
                if symbol in ',;"' or not symbol.isprintable():
                    raise ValueError(f"{symbol!r} cannot be a symbol; write them side by side, as in 'O#'")
        return self

    def meanings(self) -> dict[str, int]:
        kinds = {FREE: self.free, OBSTACLE: self.obstacle, TARGET: self.target}
        return {symbol.upper(): meaning for meaning, symbols in kinds.items() for symbol in symbols}


def as_text(given: object) -> object:
    """A map that was given as rows, each a text or a sequence of cells, as text."""
    if isinstance(given, np.ndarray | tuple):
        given = [row.tolist() if isinstance(row, np.ndarray) else row for row in given]
    if given is None:
        raise InputError(
            f"the map is empty, as happens when its rows begin with #, which starts a comment; {_YAML_FIX}"
        )
    if type(given) is int:
        raise InputError(f"the map was read as a number; {_YAML_FIX}")
    if not isinstance(given, list):
        return given
    for number, row in enumerate(given, 1):
        if not isinstance(row, str | list | tuple):
            # A row such as 0010 has lost its zeros by now, and one such as #..# everything.
            raise InputError(f"row {number} was not read as text; put each row in quotes, or, {_YAML_FIX}")
    return "\n".join(row if isinstance(row, str) else ",".join(map(str, row)) for row in given)


def read_grid(text: str, legend: Legend) -> Grid:
    """What each cell holds. Rows and columns in messages count from 1, at the grid's top left."""
    if len(text) > MAX_CHARACTERS:
        raise _too_large(f"{len(text):,} characters")
    meanings, text = legend.meanings(), _LINE_END.sub("\n", text.removeprefix("\ufeff"))
    if heading := _MOVING_AI_HEADING.match(text):
        meanings, text = _MOVING_AI_SYMBOLS | meanings, text[heading.end() :]
        if legend.target == USUAL_SYMBOLS["target"]:
            meanings["G"] = FREE  # ground, in this format
    elif (start := _MATRIX_START.match(text)) and start[0][-1] not in meanings:
        text = _rows_of_matrix(text[start.end() - 1 :])
    lines = _lines(text, blanks_count=" " in meanings)
    rows: list[list[int]] = []
    for row, line in enumerate(lines, 1):
        cells = _cells(line, row, blanks_count=" " in meanings)
        if len(cells) > MAX_SIDE:
            raise _too_large(f"{len(cells):,} columns")
        try:
            rows.append([meanings[cell.upper()] for cell in cells])
        except KeyError:
            column, cell = next((at, cell) for at, cell in enumerate(cells, 1) if cell.upper() not in meanings)
            raise InputError(f"row {row}, column {column}: {_unknown(cell, legend, len(lines))}") from None
    _check_rectangular([len(row) for row in rows], lines)
    if heading and (int(heading[1]), int(heading[2])) != (len(rows), len(rows[0])):
        stated = f"{heading[1]} rows of {heading[2]} cells"
        raise InputError(f"the heading says {stated}, but {len(rows)} rows of {len(rows[0])} follow it")
    return np.array(rows, np.uint8)


def write_grid(grid: Grid) -> list[str]:
    return ["".join(row) for row in np.array([".", "O", "F"])[grid].tolist()]


def _rows_of_matrix(text: str) -> str:
    """A line for each row of a list of lists or of strings, as Python or NumPy writes it."""
    text = _QUOTED_OR_COMMENT.sub(r"\1", text.replace("'", '"'))
    nested = len(_INNER_BRACKETS.findall(text)) > 1
    parts = (_INNER_BRACKETS if nested else _QUOTED).split(text)
    rows, between = parts[1::2], "".join(parts[:-1:2])
    if len(rows) < 2 or between.strip("[(, \t\n") or not parts[-1].lstrip(", \t\n").startswith(("]", ")")):
        raise InputError("this looks like a Python list, but not a whole one of rows; write one row per line")
    return "\n".join(row.replace("\n", " ").replace('" "', '","').strip() if nested else row for row in rows)


def _lines(text: str, blanks_count: bool) -> list[str]:
    lines = text.split("\n")
    if re.fullmatch(r"sep=[,;\t]", lines[0]):  # a spreadsheet's note of its delimiter
        del lines[0]
    # Spreadsheets save an empty row as delimiters alone.
    filled = [at for at, line in enumerate(lines) if (line if blanks_count else _DELIMITER.sub("", line).strip())]
    if not filled:
        raise InputError("the map is empty; write one row per line and one symbol per cell")
    lines = lines[filled[0] : filled[-1] + 1]
    if len(lines) == 1 and not blanks_count and len(parts := lines[0].split()) > 1:
        # YAML folds the lines of a plain or '>' text into one.
        if len(set(map(len, parts))) > 1 or len(parts[0]) == 1:
            raise InputError(f"the map is all on one line, so its rows cannot be told apart; {_YAML_FIX}")
        lines = parts
    if len(lines) > MAX_SIDE:
        raise _too_large(f"{len(lines):,} rows")
    return lines


def _cells(line: str, row: int, blanks_count: bool) -> list[str]:
    if not blanks_count:
        line = line.strip().rstrip(",;\t")
    if len(fields := _DELIMITER.split(line)) > 1:
        return [_plain(field.strip().strip('"')) or " " * blanks_count for field in fields]
    line = fields[0].strip('"')
    if blanks_count or len(words := line.split()) == 1:
        return list(line)
    if not words:
        raise InputError(f"row {row}, column 1: this row is empty; a map is one grid with no gap")
    if any(len(word) > 1 for word in words) and max(map(len, words)) != min(map(len, words)):
        raise InputError(
            f"row {row}, column {len(words[0]) + 1}: only some of this row's symbols have spaces between them; "
            f"remove any heading or comment, and {_BLANKS_FIX}"
        )
    return [_plain(word) for word in words]


def _plain(cell: str) -> str:
    return number[1] if len(cell) > 1 and (number := _DIGIT_AS_FLOAT.fullmatch(cell)) else cell


def _check_rectangular(widths: list[int], lines: list[str]) -> None:
    usual = max(widths, key=widths.count)
    for row, width in enumerate(widths, 1):
        if width != usual:
            place, other = f"row {row}, column {min(width, usual) + 1}", widths.index(usual) + 1
            pair = lines[row - 1], lines[other - 1]
            drawn_with_blanks = len(pair[0]) == len(pair[1]) and (" " in pair[0].strip()) != (" " in pair[1].strip())
            fix = _BLANKS_FIX if drawn_with_blanks else "make them equally long"
            raise InputError(f"{place}: this row has {width} cells and row {other} has {usual}; {fix}")


def _unknown(cell: str, legend: Legend, rows: int) -> str:
    if not cell:
        return "this cell is empty; give every cell a symbol"
    known = f"free {legend.free!r}, obstacle {legend.obstacle!r}, target {legend.target!r}"
    if rows == 1:
        fix = "'map' takes the rows themselves or 'default', and a file's name goes in 'map_file'"
    elif len(cell) > 1:
        fix = "remove any heading, or write one character per cell"
    elif cell == "S":
        fix = "every run starts on a random free cell, so write a start as free, or name it in 'legend'"
    else:
        fix = "remove any heading, or name it in 'legend'"
    return f"unknown symbol {cell[:20]!r} (known: {known}); {fix}"


def _too_large(size: str) -> InputError:
    return InputError(f"the map has {size}; the limit is {MAX_SIDE} rows of {MAX_SIDE} cells")
