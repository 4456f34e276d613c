import subprocess
import sys

import numpy as np
import pytest

import elude
from elude.core.errors import SpecError
from elude.core.state import pack
from elude_api.client import Unfinished
from tests.specs import endless_world, small_world


def test_a_result_is_the_same_as_a_local_one(remote, local):
    assert type(remote) is type(local)
    assert remote.to_dict() == local.to_dict() | {"id": remote.id}
    assert (remote.events, pack(remote.state)) == (local.events, pack(local.state))
    np.testing.assert_equal((remote.metrics, dict(remote.strategies)), (local.metrics, local.strategies))
    assert remote.plot().to_json() == local.plot().to_json()


def test_a_sweep_is_the_same_as_a_local_one(client, sweep_id, sweep_spec):
    remote, local = client.result(sweep_id), elude.run(sweep_spec, threads=1)
    assert type(remote) is type(local)
    assert (remote.analysis(), remote.curves()) == (local.analysis(), local.curves())
    assert [run.digest for run in remote.runs_of(1)] == [run.digest for run in local.runs_of(1)]


def test_a_fault_in_a_file_is_raised_with_its_line(client, tmp_path):
    (tmp_path / "spec.yaml").write_text("problem:\n  kind: world\n  agnets: 3\n")
    with pytest.raises(SpecError, match=r"line 3, problem\.agnets: .*'agents'"):
        client.submit(tmp_path / "spec.yaml")


def test_python_values_and_local_results_can_be_submitted(client, local):
    spec = small_world(10, seed=np.int64(4), learner={"kind": "elude", "archive": {"from_runs": [local]}})
    assert client.run(spec).digest == elude.run(spec).digest


def test_waiting_gives_up_or_says_why_there_is_no_result(client):
    run_id = client.submit(endless_world())
    client.pause(run_id)
    with pytest.raises(TimeoutError, match="paused"):
        client.wait(run_id, timeout=0.05)
    client.cancel(run_id)
    with pytest.raises(Unfinished, match="cancelled"):
        client.wait(run_id)
    assert client.result(run_id).status == "cancelled"
    client.delete(run_id)
    assert client.runs(search=run_id) == []


def test_the_client_and_the_commands_are_light():
    code = "import sys, elude_api.client, elude_cli.main as m; m.build(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pydantic", "fastapi", "sqlalchemy"} & set(loaded)
