"""The manual against the product. The REST and Python references have their own tests."""

import json
import re
import subprocess
import sys

import pytest
from typer.main import get_command

from elude.running.local import prepare
from elude.spec.reading import read_bytes
from elude.spec.sweeps.plan import parse
from elude_cli.main import build
from tests.manual import DOCS, ROOT, blocks, shell
from tests.serving import environment

PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


def pages_with(language, but=()):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language) and page.name not in but]


def test_the_first_run_works_word_for_word(server, tmp_path):
    printed = shell("".join(blocks(DOCS / "first-run.md", "sh")), tmp_path, **server.settings)
    assert "finished, 200 of 200 iterations" in printed
    assert "grazing, then hunting" in (tmp_path / "first.html").read_text()


def test_the_commands_for_plug_ins_work_on_the_code_beside_them(tmp_path):
    page = DOCS / "plugins.md"
    (tmp_path / "mine.py").write_text("\n".join(code for code in blocks(page, "python") if "\nclass " in code))
    (tmp_path / "spec.yaml").write_text("{problem: {kind: orbit, period: 9}, learner: climber}")
    printed = shell("".join(blocks(page, "sh")), tmp_path).splitlines()
    assert [line for line in printed if not line.startswith("  ok")] == ["orbit", "climber", "orbit", "spec.yaml"]


def test_the_preview_of_both_papers_works_word_for_word(tmp_path):
    (commands,) = blocks(DOCS / "reproduction.md", "sh")
    whole, preview = (line.partition("#")[0].strip() for line in commands.splitlines())
    assert preview == f"{whole} --quick"
    shell(preview, tmp_path)
    verdicts = json.loads((tmp_path / "reproduction/verdicts.json").read_text())
    assert (verdicts["quick"], len(verdicts["elude"]), len(verdicts["classifier"])) == (True, 7, 14)
    assert "Figure 6:" in (tmp_path / "reproduction/report.html").read_text()


@pytest.mark.parametrize("page", pages_with("python", but=["python.md"]))
def test_python_examples_run(page, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(blocks(page, "python")))
    done = subprocess.run([sys.executable, "examples.py"], cwd=tmp_path, env=environment(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("page", pages_with("yaml"))
def test_specs_in_the_docs_are_valid(page):
    for text in blocks(page, "yaml"):
        if "from_runs" not in text and "map_file" not in text:  # these name runs and files of the reader's own
            assert parse(read_bytes(text.encode()).data).to_dict()["problem"]["kind"]


def test_example_specs_are_valid():
    paths = [path for path in (ROOT / "examples").rglob("*.yaml") if path.parent.name != "plugin"]
    assert len([prepare(path) for path in paths]) > 10


def test_the_spec_reference_is_current():
    generated = subprocess.check_output([sys.executable, ROOT / "scripts/spec_reference.py"], env=environment())
    assert generated.decode() == (DOCS / "spec-reference.md").read_text()


def test_every_command_is_listed_and_every_command_named_exists():
    commands = set(get_command(build()).commands)
    assert set(re.findall(r"`([a-z-]+)`", (DOCS / "first-run.md").read_text().partition("## Commands")[2])) == commands
    for page in PAGES:
        named = re.findall(r"`elude ([a-z][a-z-]*)", page.read_text())
        assert set(named + re.findall(r"^elude ([a-z-]+)", "".join(blocks(page, "sh")), re.M)) <= commands, page.name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], target
