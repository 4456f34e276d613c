"""Chromium for tests and benchmarks."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

PATIENCE_MILLISECONDS = 120_000


@contextmanager
def chromium():
    """The Chromium on the PATH, or else Playwright's own. Its build without windows takes a quarter less time."""
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


class Visit:
    """A browser window that notes every console error, and every request to anywhere but `origin`."""

    def __init__(self, browser, origin, **options):
        self.origin, self.faults = origin, []
        defaults = {"viewport": {"width": 1400, "height": 900}, "reduced_motion": "reduce"}
        self.context = browser.new_context(**defaults | options)
        self.context.set_default_timeout(PATIENCE_MILLISECONDS)
        self.context.on("console", self._note)
        self.context.on("weberror", lambda error: self.faults.append(error.error.stack))
        self.context.on("request", self._check)
        self.page = self.context.new_page()

    def _note(self, message):
        if message.type == "error":
            self.faults.append(f"{message.text} at {message.location['url']}")

    def _check(self, request):
        if not request.url.startswith((f"{self.origin}/", "data:", "blob:")):
            self.faults.append(f"a request to {request.url}")

    def excuse(self, *texts):
        """Forgets the faults that the test has caused on purpose."""
        self.faults = [fault for fault in self.faults if not any(text in fault for text in texts)]

    def plot(self, name):
        """The chart of that name, once it is drawn."""
        plot = self.page.locator(f"[data-chart='{name}'] .js-plotly-plot")
        plot.wait_for()
        return plot

    def wait_until_drawn(self, name, condition):
        """`condition` is JavaScript about `lines`, the drawn traces by name, and `layout`."""
        self.plot(name)
        self.page.wait_for_function(
            f"""() => {{
                const plot = document.querySelector("[data-chart='{name}'] .plot");
                const {{ _fullData: data, _fullLayout: layout }} = plot;
                const lines = Object.fromEntries(data.map((trace) => [trace.name, trace]));
                return {condition};
            }}""",
            polling=50,
        )
