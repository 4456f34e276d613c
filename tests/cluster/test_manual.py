"""The commands of docs/deployment.md, with only their addresses changed."""

import os
import re
import signal
import stat
import subprocess
from contextlib import ExitStack

from elude_api.client import Client
from elude_store.folder import DataFolder
from tests.cluster.harness import undisturbed
from tests.cluster.test_compose import compose_config
from tests.manual import DOCS, blocks, shell
from tests.servers import SecureRedis, free_port
from tests.serving import environment, wait_for
from tests.specs import small_world

MANY_MACHINES, COMPOSE = (block.splitlines() for block in blocks(DOCS / "deployment.md", "sh"))


def test_many_machines_with_redis_behind_tls(postgres_url, tmp_path):
    with ExitStack() as stack:
        redis, port = stack.enter_context(SecureRedis()), free_port()
        here = {r"redis://\S+": redis.url, r"postgresql://\S+": postgres_url, r"0\.0\.0\.0": "127.0.0.1"}
        lines = MANY_MACHINES
        for pattern, address in here.items():
            lines = [re.sub(pattern, f"'{address}'", line) for line in lines]
        *settings, serve, worker = lines
        log = tmp_path / "log"
        output = stack.enter_context(log.open("a"))
        for name, command in {"server": serve.replace("serve", f"serve --port {port}"), "worker": worker}.items():
            script, variables = "\n".join([*settings, command]), environment(ELUDE_DATA=tmp_path / name)
            process = subprocess.Popen(
                ["sh", "-ec", script], env=variables, stdout=output, stderr=output, process_group=0
            )
            stack.enter_context(process)
            stack.callback(os.killpg, process.pid, signal.SIGKILL)
        wait_for(lambda: log.read_text().count("is ready") == 2 or "elude:" in log.read_text())

        client = stack.enter_context(Client(f"127.0.0.1:{port}", DataFolder(tmp_path / "server").token()))
        assert client.run(small_world() | {"fan_out": "on"}).digest == undisturbed(small_world()).digest
        # A worker would have found the run without a message.
        wait_for(lambda: "cmdstat_lpush" in redis.client.info("commandstats") and not redis.client.llen("elude"), 30)
    assert not re.search("WARNING|ERROR", log.read_text())


def test_the_secrets_for_compose_are_private_and_complete(tmp_path):
    make_secrets, start = COMPOSE
    shell(make_secrets, tmp_path)
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    secrets = dict(line.split("=") for line in (tmp_path / ".env").read_text().splitlines())
    assert len(set(secrets.values())) == len(secrets)
    config = compose_config(secrets)
    assert config.returncode == 0, config.stderr
    assert "\n  {}:\n".format(re.search(r"--scale (\w+)", start)[1]) in config.stdout
