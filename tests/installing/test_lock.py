"""requirements.lock, and the script that installs from it."""

import subprocess
import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.serving import environment

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
LINES = [line for line in (ROOT / "requirements.lock").read_text().splitlines() if not line.startswith("#")]
DECLARED = [
    Requirement(line)
    for group in (
        PROJECT["build-system"]["requires"],
        PROJECT["project"]["dependencies"],
        *PROJECT["project"]["optional-dependencies"].values(),
    )
    for line in group
    if not line.startswith("elude[")
]


def pins():
    return [(pin.name, spec.version, pin.marker) for pin in map(Requirement, LINES) for spec in pin.specifier]


def test_the_lock_holds_exact_versions_and_names_no_index():
    for pin in map(Requirement, LINES):
        assert ([spec.operator for spec in pin.specifier], pin.url) == (["=="], None)
    assert "://" not in (ROOT / "requirements.lock").read_text()


def test_the_lock_satisfies_the_project():
    for wanted in DECLARED:
        versions = [version for name, version, _ in pins() if name == canonicalize_name(wanted.name)]
        assert versions, f"{wanted} is not locked; run scripts/lock"
        assert all(version in wanted.specifier for version in versions), f"{wanted} is not met; run scripts/lock"


def test_the_lock_holds_what_the_locked_libraries_need():
    locked = {name: version for name, version, marker in pins() if not marker or marker.evaluate()}
    installed = [found for found in metadata.distributions() if canonicalize_name(found.name) in locked]
    for needed in (Requirement(line) for found in installed for line in found.requires or ()):
        if not needed.marker or needed.marker.evaluate():
            assert locked[canonicalize_name(needed.name)] in needed.specifier


def test_libraries_whose_private_parts_we_use_are_bounded():
    bounded = {wanted.name for wanted in DECLARED if any(spec.operator == "<" for spec in wanted.specifier)}
    assert bounded >= {"celery", "kombu", "llvmlite", "numba", "psycopg"}


def test_an_intel_mac_is_told_why_it_cannot_install(tmp_path):
    for name in ("scripts/install", "pyproject.toml", "requirements.lock"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes((ROOT / name).read_bytes())
    (tmp_path / "platform.py").write_text("system, machine = lambda: 'Darwin', lambda: 'x86_64'")
    done = subprocess.run(["sh", tmp_path / "scripts/install", "data"], env=environment(), capture_output=True)
    assert (done.returncode, b"Intel Macs" in done.stderr) == (1, True)
