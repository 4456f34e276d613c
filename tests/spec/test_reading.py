"""Specs as people write them give the same run, or a message with the cause and the line."""

import json
import subprocess
import sys
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from elude import Spec, SpecError
from elude.core.text_files import MAX_BYTES
from elude.running.local import load, prepare
from elude.spec import yaml_text
from elude.spec.reading import read_bytes
from elude.spec.sweeps.plan import Sweep

CLEAN = """\
name: Élan à deux
seed: 1
problem:
  kind: world
  eat_radius: 0.5
  phases:
    - {tasks: [hunting], iterations: 1000}
    - {tasks: [grazing, survival], iterations: 20}
learner:
  kind: elude
"""
TOML = """\
name = "Élan à deux"
seed = 1
problem.kind = "world"
problem.phases = [{tasks = "hunting", iterations = 1_000}, {tasks = ["grazing", "survival"], iterations = 20}]
"""


def parse(raw, toml=False):
    document = read_bytes(raw.encode() if isinstance(raw, str) else raw, toml)
    with document.naming_lines():
        return Spec.parse(document.data).to_dict()


def refusal(raw, toml=False):
    with pytest.raises(SpecError) as caught:
        parse(raw, toml)
    return str(caught.value)


@pytest.mark.parametrize(
    "written",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n").rstrip(),
        f"---\n# a comment\n{CLEAN}\n\n",
        CLEAN.replace("1000", "1e3"),
        CLEAN.replace("1000", "1_000"),
        CLEAN.replace("1000", "'1000'"),
        CLEAN.replace("0.5", "5e-1"),
        CLEAN.replace("0.5", ".5"),
        CLEAN.replace("hunting", "HUNTING").replace("world", "World").replace("elude", "ELUDE"),
        CLEAN.replace("[hunting]", "hunting"),
        CLEAN.replace("[grazing, survival]", "grazing + survival"),
        CLEAN.replace("learner:\n  kind: elude", "learner: elude"),
        CLEAN.replace("learner:\n  kind: elude", ""),
        CLEAN.replace("- {tasks: [h", "- &first {tasks: [h").replace("{tasks: [g", "{<<: *first, tasks: [g"),
        unicodedata.normalize("NFD", CLEAN),
    ],
)
def test_the_same_run_however_it_is_written(written):
    assert parse(written) == parse(CLEAN)


def test_json_toml_and_the_stored_form_are_the_same_run():
    stored = parse(CLEAN)
    assert parse(json.dumps(stored, indent="\t")) == parse(yaml_text.write(stored)) == parse(TOML, toml=True) == stored


NAMED = {
    "yaml": """
name: @
tags: [@]
problem: {kind: world, species: [{name: @}, {}]}
sweep:
  variants: [{name: @}]
  grid: {problem.species.1.name: [@]}
  random: {samples: 1, axes: {notes: {choices: [@]}}}
""",
    "json": """{"name": @, "tags": [@], "problem": {"kind": "world", "species": [{"name": @}, {}]},
"sweep": {"variants": [{"name": @}], "grid": {"problem.species.1.name": [@]},
"random": {"samples": 1, "axes": {"notes": {"choices": [@]}}}}}""",
    "toml": """
name = @
tags = [@]
problem = {kind = "world", species = [{name = @}, {}]}
sweep.variants = [{name = @}]
sweep.grid."problem.species.1.name" = [@]
sweep.random = {samples = 1, axes.notes.choices = [@]}
""",
}
NAMES = [(form, name) for form in NAMED for name in ("1.10", "1e3", "0", "true", "2027-01-02")]
NAMES += [("yaml", "007"), ("json", "007"), ("yaml", "no"), ("yaml", "null"), ("yaml", "0x10")]


@pytest.mark.parametrize(("form", "name"), NAMES)
def test_a_name_stays_as_it_was_typed_wherever_it_occurs(form, name):
    sweep = Sweep.parse(read_bytes(NAMED[form].replace("@", name).encode(), form == "toml").data)
    member = sweep.cells[0].stored(0)
    names = [sweep.name, *member["tags"], member["notes"], *(each["name"] for each in member["problem"]["species"])]
    assert names == [name] * 5
    assert sweep.cells[0].label == f"{name}, species item 2 name={name}, notes={name}"


@pytest.mark.parametrize("name", ["007", "0x10", "1_000"])
def test_a_name_that_toml_would_change_needs_quotes(name):
    assert "quotes" in refusal(f"problem = 'world'\nname = {name}", toml=True)


def test_no_name_is_written_so_that_it_reads_back_as_none():
    assert yaml_text.read(yaml_text.write({"name": None, "label": "null"})) == {"name": None, "label": "null"}


WITH_A_MAP = {
    "yaml": ("seed: 1\nproblem:\n  kind: maze\n  map: |\n    O.F\n    O..\n", "seed: 2", 7),
    "json": ('{"seed": 1,\n"problem": {"kind": "maze",\n"map": "O.F\\nO..\\n"}}\n', "// done", 4),
    "toml": ('seed = 1\n[problem]\nkind = "maze"\nmap = """\nO.F\nO..\n"""\n', "runs = 1,5", 8),
}


@pytest.mark.parametrize("form", WITH_A_MAP)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_line_ends_change_neither_the_spec_nor_the_line_of_a_fault(form, end):
    (text, mistake, line), toml = WITH_A_MAP[form], form == "toml"
    assert parse(text.replace("\n", end), toml)["problem"]["map"] == "O.F\nO..\n"
    assert refusal((text + mistake + "\n").replace("\n", end), toml).startswith(f"line {line}:")
    assert refusal((text + "é").replace("\n", end).encode("cp1252"), toml).startswith(f"line {line}:")


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (CLEAN + "seed: 2\n", ["line 11", "duplicate key 'seed'", "line 2"]),
        ('{"seed": 1,\n "seed": 2}', ["line 2", "duplicate key"]),
        (CLEAN.replace("0.5", "0,5"), ["line 5", "problem.eat_radius", "comma"]),
        (CLEAN.replace("1000", "1,000"), ["line 7", "comma"]),
        (CLEAN + "  archive: {strategies: [[0,5, 0,7]]}", ["line 11", "comma"]),
        (CLEAN.encode("cp1252"), ["line 1", "encoding", "UTF-8"]),
        (CLEAN.encode("utf-16"), ["line 1", "encoding", "UTF-8"]),
        ("seed: 1".encode("utf-16-le"), ["line 1", "encoding", "UTF-8"]),
        (CLEAN.replace("  kind: world", "\tkind: world"), ["line 4", "tabs"]),
        (CLEAN.replace("  kind: world", "\xa0\xa0kind: world"), ["line 4", "non-breaking space"]),
        (CLEAN.replace("[hunting]", "[hunting"), ["line 7", "not valid YAML"]),
        (CLEAN + "notes: !!python/object/apply:os.getcwd []", ["line 11", "plain data"]),
        (CLEAN.replace("seed: 1", "seed:\xa01"), ["line 2", "non-breaking space"]),
        (f"```yaml\n{CLEAN}```", ["line 1", "Markdown"]),
        (CLEAN.replace("Élan à deux", "Trial 1: grazing"), ["line 1", "in quotes"]),
        ('{"seed": 1, // lucky\n "problem":\n "world"}', ["line 1", "JSON has no // comments"]),
        ('{"problem": "world", "notes": "http://a",\n "name": 5 /* five */}', ["line 2", "/* comments"]),
        ('// mine\n{"problem": "world"}', ["line 1", "// comments"]),
        ('{"seed": 1\n "problem": "world"\n}', ["line 2", "not valid JSON", "',' delimiter"]),
        (b"\x93NUMPY\x01\x00", ["binary", ".npy", "numpy.savetxt"]),
        ("", ["empty"]),
        ("- 1", ["not a block"]),
        (CLEAN.replace("eat_radius", "eat_raduis"), ["line 5", "problem.eat_raduis", "did you mean 'eat_radius'"]),
        (CLEAN.replace("iterations: 20", "iteratons: 20"), ["problem, phase 2, iteratons", "'iterations'"]),
        (CLEAN.replace("hunting", "huntng"), ["line 7", "problem, phase 1, tasks", "'hunting'"]),
        (CLEAN.replace("kind: elude", "kind: elud"), ["line 10", "learner.kind", "did you mean 'elude'"]),
        (CLEAN.replace("kind: elude", "kind: os.system"), ["learner.kind", "installed"]),
        (CLEAN.replace("kind: elude", "kind: classifier"), ["learner.kind", "cannot learn 'world'", "pso"]),
        (CLEAN + "  slots: 3", ["learner.slots", "belongs under 'archive'"]),
        (CLEAN + "  particles: many", ["line 11", "learner.particles", "whole number", "'many'"]),
        (CLEAN + "  particles: true", ["learner.particles", "not a switch"]),
        (CLEAN + "  particles: 2.5", ["learner.particles", "whole number"]),
        (CLEAN + "  particles: -1", ["learner.particles", "should be at least 1; got -1"]),
        ("problem: {kind: world, phases: [{tasks: []}]}", ["phase 1, tasks: needs at least 1 value; got []"]),
        ("problem: {kind: gmpb, instance: f3}", ["did you mean 'F3'?"]),
        ("problem: {kind: gmpb, instance: F13}", ["use one of: F1, F2, F3"]),
        ("problem: {kind: gym, hidden: '8, 8'}", ["problem.hidden: a list goes in square brackets, as in [8, 8]"]),
        ("problem: {kind: gym, fitness_range: [1]}", ["fitness_range item 2: one more value is needed"]),
        (CLEAN + "  inertia: .nan", ["learner.inertia", "finite"]),
        (CLEAN + "  particles: 4", ["learner.sub_swarms", "lower sub_swarms to 4"]),
        (CLEAN + "  archive: {strategies: [[1.0, 2.0]]}", ["learner.archive, strategies item 1", "77"]),
        (CLEAN.replace("seed: 1", "seed: -1"), ["line 2", "seed"]),
        ("problem: maze\nlearner: TD", ["line 2", "write {kind: classifier, case: td}"]),
        ("problem: {kind: maze, map_file: maze.txt}", ["problem.map_file"]),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(written, words):
    message = refusal(written)
    assert [word for word in words if word not in message] == [], message


@pytest.mark.parametrize(("addition", "cause"), [("seed = 2", "duplicate key"), ("problem.speed = 0,5", "comma")])
def test_toml_refusals(addition, cause):
    message = refusal(TOML + addition + "\n", toml=True)
    assert message.startswith("line 5")
    assert cause in message


def test_a_map_file_is_found_beside_its_spec(tmp_path):
    (tmp_path / "maze.txt").write_bytes(b"\xef\xbb\xbf..F\n")
    (tmp_path / "spec.yaml").write_text("problem: {kind: maze, map_file: maze.txt}")
    assert load(tmp_path / "spec.yaml").data == {"problem": {"kind": "maze", "map": "..F\n"}}
    (tmp_path / "maze.txt").unlink()
    with pytest.raises(SpecError, match=r"line 1, problem\.map_file: cannot read"):
        load(tmp_path / "spec.yaml")


def laughs(item):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {item.replace('@', f'*a{n}')}\n" for n in range(14))


PAST_A_LIMIT = {
    "size": "#" * (MAX_BYTES + 1),
    "yaml nesting": "a: " + "[" * 1_000_000,
    "json nesting": "[" * 1_000_000,
    "modest nesting": '{"a":' * 40 + "1" + "}" * 40,
    "aliases": laughs("[@, @, @, @, @, @, @, @, @]"),
    "merges": laughs("{<<: [@, @, @, @, @, @, @, @, @]}"),
    "a cycle": "a: &a [*a]",
    "json values": json.dumps({"a": [0] * 1_000_000}),
    "yaml values": "a: [" + "0, " * 1_000_000 + "]",
    "bodies": "problem: {kind: world, agents: 1e9}",
    "particles": "problem: world\nlearner: {particles: 1e9}",
    "iterations": "problem: {kind: world, phases: [{tasks: grazing, iterations: 1e12}]}",
    "blocks": "problem: {kind: maze, blocks: 1e10}",
}
UNDER_CAPS = """
import resource, sys, elude, pathlib
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
for path in sys.argv[1:]:
    # The kernel ends this process if one refusal takes more than a few seconds of processor time.
    resource.setrlimit(resource.RLIMIT_CPU, (int(sum(resource.getrusage(0)[:2])) + 4, resource.RLIM_INFINITY))
    try:
        elude.run(path)
    except elude.SpecError as error:
        print(str(error).splitlines()[0])
"""


def test_input_past_a_limit_is_refused_under_caps_on_memory_and_work(tmp_path):
    for name, text in PAST_A_LIMIT.items():
        (tmp_path / name).write_text(text)
    done = subprocess.run(
        [sys.executable, "-c", UNDER_CAPS, *PAST_A_LIMIT], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done
    for name, message in zip(PAST_A_LIMIT, done.stdout.splitlines(), strict=True):
        assert "limit" in message or "at most" in message, name


PIECES = st.sampled_from(
    [*"{}[]:,-&*!|>'\"#%?\n\t 0", ": ", "- ", "<<", "!!int ", "!!bool ", "0x", ".inf", "*a", "&a "]
)


@settings(max_examples=200)
@given(st.integers(0, len(CLEAN)), st.integers(0, 10), st.lists(PIECES | st.text(max_size=2)), st.booleans())
def test_any_damage_gives_a_spec_or_a_spec_error(at, cut, pieces, toml):
    text = TOML if toml else CLEAN
    with suppress(SpecError):
        stored = parse(text[:at] + "".join(pieces) + text[at + cut :], toml)
        assert parse(json.dumps(stored)) == stored


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["kind", "tasks", "x"]), inner),
    max_leaves=5,
)


@settings(max_examples=400)
@given(st.sampled_from(["world", "maze", "moving-peaks"]), st.data(), VALUES)
def test_any_value_in_any_field_gives_a_spec_or_a_spec_error(kind, data, value):
    block = spec = Spec.parse({"problem": kind}).to_dict()
    while True:
        key = data.draw(st.sampled_from(list(block) if isinstance(block, dict) else range(len(block))))
        if not (isinstance(block[key], dict | list) and block[key] and data.draw(st.integers(0, 4))):
            break
        block = block[key]
    block[key] = value
    with suppress(SpecError):
        stored = parse(json.dumps(spec))
        assert parse(json.dumps(stored, allow_nan=False)) == stored


def test_a_path_may_start_at_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "spec.yaml").write_text(CLEAN)
    assert prepare("~/spec.yaml").to_dict() == parse(CLEAN)


def test_one_slip_gets_one_line():
    assert len(refusal("problem: {kind: world, phases: [{tasks: grasing}]}").splitlines()) == 1
