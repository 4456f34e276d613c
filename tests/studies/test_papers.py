import math
import re
from xml.etree import ElementTree

import pytest

import elude
from elude.core.errors import InputError
from elude.figures.latex import latex_table
from elude.figures.latex_text import escaped
from elude.figures.printing import printed
from elude.figures.runs import printed_charts
from elude.figures.studies import summary_figures
from elude.figures.view import View
from elude.statistics.table import analyse
from tests.specs import small_world
from tests.studies.cells import STUDY, cell, cells

HOSTILE = [r"\input{x} $a^2$", "_50% & #1 <b>", "naïve (μ,λ)"]


def rows_of(tex):
    return [line.removesuffix(r" \\").split(" & ") for line in tex.splitlines() if line.endswith(r" \\")]


def texts_of(svg):
    return ["".join(each.itertext()) for each in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_the_table_has_means_errors_marks_and_ranks():
    groups = cells({"F1": [0, 1], "F2": [1, 1]}, "ab", seeds=16)
    groups += [cell("F3", "a", [1e-9, 3e-9]), cell("F3", "b", [None, math.inf, 0]), cell("F4", "b", [-2.5])]
    assert rows_of(latex_table(analyse(groups))) == [
        ["Instance", "a", "b"],
        ["F1", r"\textbf{75.0 (11.9)}", r"76.0 (11.9)\rlap{$^\dagger$}"],
        ["F2", r"\textbf{76.0 (11.9)}", r"\textbf{76.0 (11.9)}"],
        ["F3", r"\textbf{2.00e-09 (1.0e-09)}", "never in 1/3, no value in 1/3"],
        ["F4", "--", "$-$2.50"],
        ["Wins/ties/losses", "1/2/0", "0/2/1"],
        ["Average rank", r"\textbf{1.17}", "1.83"],
    ]


def test_a_large_table_goes_on_in_further_floats_and_loses_no_cell():
    means = {f"F{row}": [1000 * row + column for column in range(7)] for row in range(40)}
    tex = latex_table(analyse(cells(means, "abcdefg", seeds=1)))
    numbers = [
        float(number) for row in rows_of(tex) if row[0][0] == "F" for number in re.findall(r"[\d.]+", str(row[1:]))
    ]
    assert sorted(numbers) == [mean for row in means.values() for mean in row]
    assert (tex.count(r"\caption"), tex.count("Average rank")) == (4, 2)


def test_users_text_stays_text_in_latex():
    assert escaped("\\input{x} $a^2$ 5% &#_~\n[1]*--\0") == (
        r"\textbackslash{}input\{x\} \$a\textasciicircum{}2\$ 5\% \&\#\_\textasciitilde{} {[}1{]}{*}-\kern0pt{}-"
    )
    assert escaped("e\u0301 μ 群") == r"é $\mu$ \eludechar{群}{7FA4}"
    tex = latex_table(analyse(cells(dict.fromkeys(HOSTILE, (0, 1, 2)), HOSTILE)))
    assert (r"\input" in tex, {len(row) for row in rows_of(tex)}) == (False, {4})


def test_users_text_stays_text_in_figures():
    (figure,) = summary_figures(analyse(cells(dict.fromkeys("xy", (0, 1, 2)), HOSTILE))).values()
    assert all(name in " ".join(texts_of(printed([figure], "svg"))) for name in HOSTILE)


@pytest.fixture(scope="module")
def study():
    return elude.run(STUDY, threads=1)


def test_a_study_s_files_have_the_figures_of_its_page(study, tmp_path):
    titles = [figure.layout.title.text for figure in study.figures().values()]
    assert [title.split()[-1] for title in titles] == ["instances", "shift=1", "shift=3", "error"]
    svg = study.export(tmp_path / "all.svg").read_bytes()
    assert all(words in " ".join(texts_of(svg)) for words in (*titles, "evaluations", "mqso"))
    assert all(title in study.export(tmp_path / "report.html").read_text() for title in titles)

    pdf = study.export(
        tmp_path / "one.pdf", figure="curves", instance="shift=3", columns=["error", "best"]
    ).read_bytes()
    assert re.findall(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf) == [b"244.8"] * 2
    assert b"/Type3" not in pdf


@pytest.mark.parametrize("choice", [{"figure": "rank"}, {"instance": "shift=2"}, {"by": "evals"}, {"measure": "erro"}])
def test_a_wrong_choice_is_named_and_writes_nothing(study, tmp_path, choice):
    with pytest.raises(InputError, match=next(iter(choice.values()))):
        study.export(tmp_path / "figures.pdf", **choice)
    assert not list(tmp_path.iterdir())


def test_a_single_run_gives_its_charts_but_no_table(study, tmp_path):
    assert "Fitness" in texts_of(study.runs[0].export(tmp_path / "run.svg").read_bytes())
    with pytest.raises(InputError, match="export a sweep"):
        study.runs[0].export(tmp_path / "run.tex")


def test_a_view_past_a_runs_end_gives_empty_charts():
    assert b"<svg" in printed_charts(elude.run(small_world(10)), "svg", View(first=50))
