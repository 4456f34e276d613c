import asyncio
import sys

import httpx
import pytest

import elude_dashboard
from elude_api.app import create_app
from elude_api.service import Service
from elude_worker.config import Config
from tests.specs import small_world


@pytest.mark.parametrize(("kind", "extra"), [("runs", {}), ("sweeps", {"sweep": {"seeds": 1}})])
def test_without_pyarrow_a_page_says_what_parquet_needs_instead_of_offering_it(tmp_path, monkeypatch, kind, extra):
    service = Service.open(Config(data=tmp_path))
    elude_dashboard.install(app := create_app(service))
    options = {"base_url": "http://localhost", "headers": {"Authorization": f"Bearer {service.owner_token}"}}

    async def offered():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), **options) as http:
            made = await http.post(f"/api/{kind}", json=small_world() | extra)
            html = (await http.get(f"/{kind}/{made.json()['id']}")).text
        return [sign in html for sign in ('.csv"', '.parquet"', "[data]")]

    assert asyncio.run(offered()) == [True, True, False]
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert asyncio.run(offered()) == [True, False, True]
