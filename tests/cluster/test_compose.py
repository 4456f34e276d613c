"""docker-compose.yml as Compose reads it, with its commands run outside containers."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from ruamel.yaml import YAML

from tests.cluster.harness import undisturbed
from tests.servers import Postgres, free_port, program
from tests.serving import PATH, environment, wait_for
from tests.specs import small_world

ROOT = Path(__file__).parents[2]
SECRETS = {
    "ELUDE_TOKEN": "token-for-this-test-only",
    "POSTGRES_PASSWORD": "for-postgres",
    "REDIS_PASSWORD": "for-redis",
}


def compose_config(secrets):
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    with tempfile.NamedTemporaryFile("w") as file:
        print(*map("=".join, secrets.items()), sep="\n", file=file, flush=True)
        command = [*compose, "--env-file", file.name, "--file", ROOT / "docker-compose.yml", "config"]
        return subprocess.run(command, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def services():
    done = compose_config(SECRETS)
    assert done.returncode == 0, done.stderr
    return YAML(typ="safe").load(done.stdout.replace("$$", "$"))["services"]


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(missing):
    done = compose_config(SECRETS | {missing: ""})
    assert done.returncode
    assert "put a random one in .env" in done.stderr


def test_only_the_api_is_published_and_nothing_runs_as_root(services):
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert "127.0.0.1" in str(services["api"]["ports"])
    assert "ELUDE_TOKEN" not in services["worker"]["environment"]
    assert "container_name" not in services["worker"]  # which would stop it from being scaled
    dockerfile = (ROOT / "Dockerfile").read_text()
    image_user = re.findall(r"^USER (\S+)", dockerfile, re.MULTILINE)[-1]
    assert not {service.get("user", image_user) for service in services.values()} & {"root", "0"}
    assert json.loads(re.search(r"^CMD (.*)", dockerfile, re.MULTILINE)[1]) == services["api"]["command"]


def test_its_commands_and_health_checks_make_a_working_service(services, tmp_path):
    """Only addresses and paths are changed. Postgres's image is stood in for by a server with the same options."""
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres(*services["postgres"]["command"][1:], password="for-postgres"))
        postgres.new_database(services["postgres"]["environment"]["POSTGRES_DB"])
        api_port = free_port()
        here = {"@postgres:": "@127.0.0.1:", "@redis:": "@127.0.0.1:", "0.0.0.0": "127.0.0.1", "/tmp/": f"{tmp_path}/"}
        here |= {"5432": postgres.port, "6379": free_port(), "8642": api_port}
        here |= {"redis-server": "redis-server --bind 127.0.0.1"}
        path = os.pathsep.join([str(Path(program("initdb")).parent), PATH])

        proxied = {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": ""}

        def moved(text):
            return re.sub("|".join(map(re.escape, here)), lambda found: str(here[found[0]]), text)

        def launch(name, command, **options):
            settings = {key: moved(value or "") for key, value in services[name]["environment"].items()}
            variables = environment(PATH=path, ELUDE_DATA=tmp_path / name, **proxied | settings)
            return subprocess.Popen(list(map(moved, command)), env=variables, cwd=tmp_path, **options)

        def is_healthy(name):
            kind, *test = services[name]["healthcheck"]["test"]
            return (
                launch(name, ["sh", "-c", *test] if kind == "CMD-SHELL" else test, stderr=subprocess.DEVNULL).wait()
                == 0
            )

        processes = {}
        for name in ("redis", "api", "worker"):
            assert not is_healthy(name)
            for needed in services[name].get("depends_on", ()):
                wait_for(lambda needed=needed: is_healthy(needed), what=needed)
            processes[name] = stack.enter_context(launch(name, services[name]["command"]))
            stack.callback(processes[name].kill)
        wait_for(lambda: is_healthy("worker") and is_healthy("api"), what="the api and the worker")

        owner = {"Authorization": f"Bearer {SECRETS['ELUDE_TOKEN']}"}
        api = stack.enter_context(httpx.Client(base_url=f"http://127.0.0.1:{api_port}", headers=owner, timeout=60))
        run_id = api.post("/api/runs", json=small_world()).raise_for_status().json()["id"]
        digest = wait_for(lambda: api.get(f"/api/runs/{run_id}").json()["digest"], what="the run")
        assert digest == undisturbed(small_world()).digest
        for name in ("worker", "api"):
            processes[name].terminate()
            assert processes[name].wait(30) == 0
