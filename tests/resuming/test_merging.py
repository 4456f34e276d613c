"""Several folders, and other tools' files, as one study."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import elude
from elude.core.errors import InputError
from elude.results.files.csv_reading import read_table
from elude_cli.exports import export
from tests.formats.local_samples import describe

PEAKS = {"kind": "moving-peaks", "environments": 2, "change_every": 400}
LEARNERS = [{"name": "swarm", "learner": "pso"}, {"name": "quantum", "learner": "mqso"}]
STUDY = {"seed": 1, "problem": PEAKS, "sweep": {"variants": LEARNERS, "grid": {"problem.peaks": [1, 5]}, "seeds": 2}}

CSV = """\
learner,instance,seed,evaluations,offline_error,fitness
CMA-ES,peaks=5,1,500,12.5,37.25
CMA-ES,peaks=5,1,5000,4.125,-1045.5
CMA-ES,peaks=5,2,5000,3.75,46
Évolution,1,1,500,14,36
"""


def run(spec, out=None, **options):
    return elude.run(spec, threads=1, out=out, **options)


def saved(folder, text):
    (file := folder / "others.csv").write_bytes(text.encode())
    return file


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    run(STUDY, out := tmp_path_factory.mktemp("study"))
    return out


def test_shards_in_separate_folders_make_the_sweep(study, tmp_path):
    for shard in (1, 2, 3):
        run(STUDY | {"seed": None}, tmp_path / str(shard), shard=(shard, 3))
    whole, merged = elude.load_result(study), elude.load_result(*tmp_path.iterdir())
    assert (describe(merged), merged.to_dict()) == (describe(whole), whole.to_dict())
    assert "6 of 8 (2 paused). Still missing: 1 of" in elude.load_result(tmp_path / "1", tmp_path / "2").verdict
    assert elude.load_result(merged.export(tmp_path / "all.zip")).table == whole.table


def test_further_seeds_join_their_cells_and_a_shared_one_counts_once(study, tmp_path):
    run(STUDY | {"seed": 2}, tmp_path)
    assert elude.load_result(study, tmp_path).table == run(STUDY | {"sweep": STUDY["sweep"] | {"seeds": 3}}).table


def test_single_runs_in_one_folder_make_a_study(study, tmp_path):
    for seed in (2, 3):
        run({"seed": seed, "problem": PEAKS | {"peaks": 5}, "learner": "pso"}, tmp_path)
    assert [row["n"] for row in elude.load_result(tmp_path / "runs").table] == [2]
    assert sorted(row["runs"] for row in elude.load_result(study, tmp_path / "runs").table) == [2, 2, 2, 3]


def test_two_versions_of_a_kind_are_never_pooled(study, tmp_path, monkeypatch):
    monkeypatch.setattr(elude.kinds.learners.get("pso"), "version", 99)
    run(STUDY | {"seed": 3}, tmp_path)
    assert sorted(row["n"] for row in elude.load_result(study, tmp_path).table) == [2, 2, 2, 2, 4, 4]


def test_other_tools_join_a_studys_instances(study, tmp_path):
    merged = elude.load_result(study, saved(tmp_path, CSV))
    rows = {(row["instance"], row["learner"]): row for row in merged.table}
    assert [*rows][4:] == [("peaks=5", "CMA-ES"), ("peaks=1", "Évolution")]
    assert sorted(rows["peaks=5", name]["rank"] for name in ("swarm", "quantum", "CMA-ES")) == [1, 2, 3]
    assert rows["peaks=5", "CMA-ES"]["measures"]["offline_error"]["mean"] == (4.125 + 3.75) / 2
    curves = merged.curves("offline_error", by="evaluations", instance="peaks=5")["curves"]
    assert (len(curves), curves[-1]["evaluations"]) == (3, [500, 5000])
    assert "CMA-ES" in merged.export(tmp_path / "table.tex").read_text()
    assert len(elude.load_result(merged.export(tmp_path / "all.zip")).runs) == 11


def test_spellings_of_one_instance_make_one_cell(study, tmp_path):
    text = "learner,instance,seed,offline_error\na,peaks=5,1,1\na,5.0,2,2\na,F1,1,3\na,f 1,2,4\n"
    table = elude.load_result(study, saved(tmp_path, text)).table
    assert [(row["instance"], row["n"]) for row in table[4:]] == [("peaks=5", 2), ("F1", 2)]


def test_final_values_leave_the_figures_of_our_runs_as_they_were(study, tmp_path):
    merged = elude.load_result(study, saved(tmp_path, "learner,instance,seed,offline_error\na,1,1,1\na,5,1,2\n"))
    ours, figures = elude.load_result(study).figures(), merged.figures()
    assert figures["offline_error-1"].layout.xaxis.title.text == "evaluations"
    assert [name for name in figures if figures[name] != ours[name]] == ["ranks"]
    assert elude.load_result(tmp_path / "others.csv").curves()["curves"][0]["mean"] == [1]


def test_a_merged_study_can_be_pickled(study, tmp_path):
    merged = elude.load_result(study, saved(tmp_path, CSV))
    assert pickle.loads(pickle.dumps(merged)).table == merged.table


def test_columns_that_describe_a_run_are_no_measures(tmp_path):
    text = "learner,run,seed,dim,Function evaluations,error\na,1,42,10,500,3\n"
    assert [each["name"] for each in elude.load_result(saved(tmp_path, text)).analysis()["measures"]] == ["error"]


def test_a_mistyped_folder_is_not_taken_for_an_id(tmp_path):
    with pytest.raises(InputError, match="cannot read resluts"):
        export(["resluts"], tmp_path / "table.tex")


def test_final_values_alone_are_ranked_in_the_stated_sense(tmp_path):
    rows = "a,1,1,1,1\nb,1,2,2,2\nb,2,nan,2,\n"
    loaded = elude.load_result(saved(tmp_path, f"Algorithm,Run,Value,Reward,Size (higher)\n{rows}"))
    assert [(each["label"], each["better"]) for each in loaded.analysis()["measures"]] == [
        ("value (lower is better)", "lower"),
        ("reward (higher is better)", "higher"),
        ("size", "higher"),
    ]
    measures = loaded.table[1]["measures"]
    assert (measures["value"]["invalid"], measures["size"]["n"]) == (1, 1)
    assert all(each.spec.labels.tags == ["imported"] and each.plot().data for each in loaded.runs)


def contents(file):
    table = read_table(file)
    return table.metrics, {key: rows.tolist() for key, rows in table.runs.items()}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CSV.replace("\n", "\r\n"),
        "sep=;\n" + CSV.replace(",", ";").replace(".", ",").replace("5000", "5.000"),
        "Our results\n\n" + CSV.replace(",", "\t").replace("offline_error", "Offline Error") + "\t\t\n",
        CSV.replace("5000", '"5,000"').replace("-1045", "\u22121 045").replace(",", ", ").replace("5, 0", "5,0"),
        "".join(f"{number or ''},{line},a note\n" for number, line in enumerate(CSV.splitlines())),
        "\n".join([CSV.splitlines()[0], *CSV.splitlines()[:0:-1], CSV]),
        CSV.replace("5000", "5E+03").replace("É", "E\u0301"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    assert contents(saved(tmp_path, text)) == contents(saved(tmp_path, CSV))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("learner;seed;error\na;1;1,234", r"row 2, column 3 \(error\): '1,234' may have decimals or thousands"),
        (CSV.replace("3.75", '"3,75"'), "row 4, column 5 .* another decimal mark"),
        (CSV.replace("3.75", "3,75"), "row 4, column 7: the row is longer"),
        (CSV.replace("3.75", "3.75 ± 0.1"), "row 4, column 5 .* not a number"),
        (CSV.replace("=5,2,", "=5,1,"), "row 4, column 4 .* row 3 has other values"),
        (CSV.replace("CMA-ES,peaks=5,2", ",,2"), "row 4, column 2 .* empty"),
        (CSV.replace("=5,2,", "=5,mean,"), r"row 4, column 3 \(seed\)"),
        (CSV.replace("fitness", "Offline error"), "row 1, column 6 .* this name too"),
        (CSV.replace("fitness", ""), "row 2, column 6: this column has no heading"),
        ("learner,function,instance,seed,x\na,f1,1,1,5\na,f2,1,2,6", "row 3, column 2 .* both 'f1' and 'f2'"),
        ("learner,dimension,seed,x\na,10,1,5\nb,30,1,6", "row 3, column 2 .* one instance has both '10' and '30'"),
        ("learner,seed,iteration,x\na,1,1,5\na,1,2,4", "row 3, .* a column of evaluations"),
        (CSV.replace("seed", "sede"), "learner and seed"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_row_and_column(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        elude.load_result(saved(tmp_path, text))


@settings(max_examples=40)
@given(st.lists(st.floats(), min_size=1, max_size=5), st.sampled_from([(",", "."), (";", ","), ("\t", ".")]))
def test_every_number_arrives_exactly(tmp_path_factory, values, style):
    rows = [f"a,1,{count},{value!r}" for count, value in enumerate([0.5, *values])]
    text = "\n".join(["learner,seed,evaluations,x", *rows]).replace(",", style[0]).replace(".", style[1])
    (read,) = read_table(saved(tmp_path_factory.getbasetemp(), text)).runs.values()
    assert np.array_equal(read[1:, 1], values, equal_nan=any(map(math.isnan, values)))
