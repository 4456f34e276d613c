import re
from pathlib import Path
from types import ModuleType

import elude

ROOT = Path(__file__).parents[2]
NOT_PYTHON = {"db", "dump", "sql", "schema", "problems", "learners", "controllers", "environments"}


def test_every_dotted_name_in_the_manual_works_after_a_bare_import(monkeypatch):
    text = "".join(path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    shown = set(re.findall(r"(?<!from )\belude(?:\.[A-Za-z_]+)+", text))
    names = sorted(name for name in shown if name.split(".")[1] not in NOT_PYTHON)
    assert "elude.kinds.problems.add" in names
    for name in names:
        found = elude
        for part in name.split(".")[1:]:
            # An earlier import may have left the module on its package, where a fresh process would not find it.
            if isinstance(getattr(found, "__dict__", {}).get(part), ModuleType):
                monkeypatch.delitem(vars(found), part)
            found = getattr(found, part)
