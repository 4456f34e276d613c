import subprocess
import sys
from pathlib import Path

from tests.serving import environment


def test_a_run_ends_undisturbed_though_its_worker_is_cut_off_and_joined_again(tmp_path):
    apart = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
    command = [*apart, sys.executable, "-m", "tests.cluster.partition", tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr + "".join(log.read_text() for log in tmp_path.glob("*.log"))
