"""The REST and Python references against the product."""

import re
import subprocess
import sys

from tests.manual import DOCS, blocks, shell
from tests.serving import environment


def test_every_endpoint_is_in_the_reference_and_no_other(server):
    paths = server.get("/openapi.json")["paths"]
    served = {f"{method.upper()} {re.sub(r'{[a-z]+_id}', '{id}', path)}" for path in paths for method in paths[path]}
    assert set(re.findall(r"`((?:GET|POST|PATCH|DELETE) /\S+)`", (DOCS / "rest.md").read_text())) == served


def test_the_examples_run(server, tmp_path):
    settings = server.settings | {"ELUDE_URL": server.url}
    shell("".join(blocks(DOCS / "rest.md", "sh")), tmp_path, **settings)
    assert len((tmp_path / "metrics.csv").read_text().splitlines()) == 1 + 20
    code = "".join(blocks(DOCS / "python.md", "python"))
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment(**settings), check=True)
    assert (tmp_path / "run.zip").stat().st_size
