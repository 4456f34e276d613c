"""A run or sweep is deleted before each query of each read in turn. The answer is whole, or there is none."""

import io
import re
import zipfile
from itertools import count

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient
from sqlalchemy import delete, event, insert, select

import elude
import elude_dashboard
from elude_api.app import create_app
from elude_api.service import Service
from elude_dashboard.cache import Cache
from elude_store import sweep_records, tables
from elude_store.database import Database
from elude_store.errors import NotFound
from elude_worker.config import Config
from tests.specs import small_world

RESULTS = (tables.sweeps, tables.runs, tables.blocks, tables.events, tables.strategies, tables.checkpoints)


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    sweep = elude.run(small_world(20) | {"sweep": {"seeds": 2}}, threads=1)
    return sweep.export(tmp_path_factory.mktemp("deleting") / "sweep.zip").read_bytes()


@pytest.fixture
def disturbed(database_url, tmp_path, bundle, monkeypatch):
    """Gives the answers to a request, of which the last was left in peace. None stands for one that was broken off."""
    service, other = Service.open(Config(data=tmp_path, database_url=database_url)), Database(database_url)
    elude_dashboard.install(app := create_app(service))
    monkeypatch.setattr(Cache, "get", lambda _, key, progress, build: build())
    http = TestClient(app, headers={"Authorization": f"Bearer {service.owner_token}"})
    stored = http.post("/api/bundles", content=bundle).raise_for_status().json()
    with other.read() as connection:
        rows = {table: connection.execute(select(table)).mappings().all() for table in RESULTS}
    queries_left = -1

    @event.listens_for(service.database.engine, "before_cursor_execute")
    def delete_in_time(*_):
        nonlocal queries_left
        if (queries_left := queries_left - 1) == 0:
            with other.write(durable=False) as connection:
                connection.execute(delete(tables.sweeps))

    def answers(method, path, **options):
        nonlocal queries_left
        for queries_left in count(1):
            sweep_records._measures_read.cache_clear()
            try:
                yield http.request(method, path, **options)
            except RuntimeError as error:
                if not isinstance(error.__cause__, NotFound):
                    raise
                yield None
            if queries_left > 0:
                return
            with other.write(durable=False) as connection:
                for table in RESULTS:
                    connection.execute(insert(table), rows[table])

    answers.app, answers.runs, answers.sweep = app, stored["runs"], stored["sweep"]
    with http:
        yield answers
    for database in (service.database, other):
        database.engine.dispose()


def content_of(answer):
    if answer.headers["content-type"] != "application/zip":
        return answer.content
    archive = zipfile.ZipFile(io.BytesIO(answer.content))
    return {name: archive.read(name) for name in archive.namelist()}


def test_a_read_is_whole_or_not_found(disturbed):
    routes = [route.path for route in iter_route_contexts(disturbed.app.routes) if "GET" in route.methods]
    paths = [path for path in routes if re.search(r"{run_id}|{sweep_id}|/compare", path)]
    assert len(paths) > 25
    wrong = []
    for path in paths:
        form = "json" if "strategies" in path else "svg" if "figures" in path else "csv"
        address = path.format(run_id=disturbed.runs[0], sweep_id=disturbed.sweep, form=form, name="events")
        query = {"runs": ",".join(disturbed.runs)} if "/compare" in path else {}
        *answers, whole = disturbed("GET", address, params=query)
        assert whole.status_code == 200
        for place, answer in enumerate(answers, 1):
            ended = not answer or answer.status_code == 404 or answer.content.endswith(b'{"status":"deleted"}\n\n')
            if not ended and content_of(answer) != content_of(whole):
                wrong.append((path, place, answer.status_code))
    assert wrong == []


def test_a_list_has_a_sweep_whole_or_not_at_all(disturbed):
    *answers, whole = disturbed("GET", "/api/sweeps")
    assert all(answer.json() in ([], whole.json()) for answer in answers)
    for path in ("/", "/sweeps", "/api/runs"):
        assert {answer.status_code for answer in disturbed("GET", path)} == {200}


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)  # SQLite has one writer at a time
def test_sharing_what_is_being_deleted_is_refused(disturbed):
    for wanted in ({"run": disturbed.runs[0]}, {"sweep": disturbed.sweep}):
        statuses = [answer.status_code for answer in disturbed("POST", "/api/shares", json=wanted)]
        assert statuses == [404] * (len(statuses) - 1) + [201]
