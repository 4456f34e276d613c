import pytest

from tests.browsing import Visit, chromium
from tests.specs import small_world


@pytest.fixture(scope="module")
def browser():
    # Playwright keeps an event loop running in this thread, so it must not outlive these tests.
    with chromium() as running:
        yield running


@pytest.fixture
def open_window(browser):
    """Opens windows, and fails the test if any logs an error or calls another host."""
    visits = []

    def open_one(origin, **options):
        visits.append(Visit(browser, origin, **options))
        return visits[-1]

    yield open_one
    for visit in visits:
        visit.context.close()
    assert [fault for visit in visits for fault in visit.faults] == []


@pytest.fixture
def visit(open_window, server):
    """A window signed in as the owner."""
    visit = open_window(server.url, base_url=server.url)
    visit.page.goto(f"/sweeps?token={server.token}")
    return visit


@pytest.fixture(scope="session")
def finished(server):
    return server.finish(small_world(120) | {"name": "a finished run"})
