"""The pages: Jinja templates, figures from `elude.figures`, and thin JavaScript modules that keep them live."""

from fastapi import FastAPI

from elude_api.addresses import BrowserKeys
from elude_dashboard import assets
from elude_dashboard.pages import compare, new, run, runs, session, sweeps, workers

MODULES = (assets, session, runs, run, new, compare, sweeps, workers)


def install(app: FastAPI) -> None:
    """Adds the dashboard to the API's application."""
    app.add_middleware(BrowserKeys)
    for module in MODULES:
        app.include_router(module.router, include_in_schema=False)
    app.include_router(new.schema_router)
