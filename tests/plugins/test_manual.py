"""The commands in docs/plugins.md, on the code that the page shows."""

import os
import subprocess
import sys
from pathlib import Path

from tests.docs.test_docs import ROOT, blocks
from tests.serving import environment

PAGE = ROOT / "docs" / "plugins.md"


def test_its_commands_work_word_for_word(tmp_path):
    (tmp_path / "mine.py").write_text("\n".join(code for code in blocks(PAGE, "python") if "\nclass " in code))
    (tmp_path / "spec.yaml").write_text("{problem: {kind: orbit, period: 9}, learner: climber}")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = "".join(blocks(PAGE, "sh"))
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment(PATH=path), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    subjects = [line for line in done.stdout.decode().splitlines() if not line.startswith("  ok")]
    assert subjects == ["orbit", "climber", "orbit", "spec.yaml"]
