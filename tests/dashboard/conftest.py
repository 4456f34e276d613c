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


@pytest.fixture(scope="module")
def owners_window(browser, server):
    """Shared, so that Plotly is fetched and compiled once."""
    window = Visit(browser, server.url, base_url=server.url)
    window.page.goto(f"/sweeps?token={server.token}")
    window.page.close()
    return window


@pytest.fixture
def visit(owners_window):
    """A new tab in a window that is signed in as the owner, held to the same rules."""
    owners_window.page, owners_window.faults = owners_window.context.new_page(), []
    yield owners_window
    owners_window.page.close()
    assert owners_window.faults == []


@pytest.fixture(scope="session")
def finished(server):
    return server.finish(small_world(120) | {"name": "a finished run"})
