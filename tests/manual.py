"""The manual's examples, for the tests that run them."""

import re
import subprocess
from pathlib import Path

from tests.serving import environment

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def shell(script, folder, **settings):
    """What the script prints. It must succeed."""
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=environment(**settings), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
