import csv
import io
import math
import sys

import numpy as np
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from elude.results.files.tabular import MissingExtra, encode


def csv_rows(*parts):
    return list(csv.reader(io.StringIO(b"".join(encode(parts, "csv")).decode(), newline="")))


def parquet_table(*parts):
    return pyarrow.parquet.read_table(io.BytesIO(b"".join(encode(parts, "parquet"))))


def bits(values):
    return [None if value is None or math.isnan(value) else float(value).hex() for value in values]


@given(st.lists(st.floats(), max_size=20), st.integers(0, 20))
def test_numbers_come_back_to_the_bit(values, cut):
    table = {"iteration": np.arange(len(values)), "x": np.array(values), "y": -np.array(values)}
    parts = [{name: column[rows] for name, column in table.items()} for rows in (slice(cut), slice(cut, None))]
    header, *rows = csv_rows(*parts)
    assert (header, [int(row[0]) for row in rows]) == (list(table), list(range(len(values))))
    for place, name in ((1, "x"), (2, "y")):
        assert bits(float(row[place] or "nan") for row in rows) == bits(table[name])
        assert bits(parquet_table(*parts)[name].to_pylist()) == bits(table[name])


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", "  =1", "\uff1d1", "-"])
def test_a_formula_stays_text_in_cells_and_headers(text):
    assert csv_rows({text: [text]}) == [["'" + text.replace("\t=", "\t'=").replace("\r=", "\r'=")]] * 2
    assert parquet_table({text: [text]}).to_pydict() == {text: [text]}


def test_a_formula_cannot_hide_behind_another_separator():
    assert csv_rows({"name": ["a;=1+1"]})[1] == ["a;'=1+1"]


def test_negative_numbers_stay_numbers():
    values = [-1, -0.5, -1e-300, -math.inf, np.float64(-2.5), "-3.5"]
    assert csv_rows({"x": values})[1:] == [["-1"], ["-0.5"], ["-1e-300"], ["-inf"], ["-2.5"], ["-3.5"]]


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0=+-@\t\r\uff0b\uff0d\uff1d\uff20"))))
def test_ordinary_text_is_unchanged(texts):
    texts = [text.lstrip("\n") for text in texts]
    assert csv_rows({"text": texts})[1:] == [[text] for text in texts]


def test_columns_of_any_json_values():
    table = {"mixed": [1, "a", None], "lists": [[0.1, 2.0], None, []], "huge": [2**53 + 1, 0.5, 1], "on": [True] * 3}
    as_text = {"mixed": ["1", "a", None], "huge": [str(2**53 + 1), "0.5", "1"]}
    assert parquet_table(table).to_pydict() == table | as_text
    assert csv_rows(table)[1] == ["1", "[0.1,2.0]", str(2**53 + 1), "true"]


def test_a_missing_extra_is_named(monkeypatch, local, tmp_path):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.setitem(sys.modules, "pandas", None)
    for needs_it in (local.to_pandas, lambda: local.export(tmp_path / "metrics.parquet")):
        with pytest.raises(MissingExtra, match=r'install "\.\[data\]"'):
            needs_it()
    assert [local.export(tmp_path / "metrics.csv")] == list(tmp_path.iterdir())
