import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
NOT_PYTHON = {"db", "dump", "sql", "schema", "problems", "learners", "controllers"}


def test_every_dotted_name_in_the_manual_works_after_a_bare_import():
    text = "".join(path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    shown = set(re.findall(r"(?<!from )\belude(?:\.[A-Za-z_]+)+", text))
    names = sorted(name for name in shown if name.split(".")[1] not in NOT_PYTHON)
    assert "elude.kinds.problems.add" in names
    # Importing a module makes it an attribute of its package, so each name gets a process that has imported no other.
    check = """
import os, sys, numpy, pydantic, elude
for name in sys.argv[1:]:
    if not os.fork():
        eval(name)
        os._exit(0)
    assert not os.wait()[1], name
"""
    deep = [name for name in names if name.count(".") > 1]
    subprocess.run([sys.executable, "-c", check + "; ".join(names), *deep], check=True)
