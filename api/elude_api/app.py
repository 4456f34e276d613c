"""The FastAPI application."""

from importlib import import_module
from pkgutil import iter_modules

from anyio import CapacityLimiter
from fastapi import FastAPI

from elude.core.version import VERSION
from elude_api import errors, routes
from elude_api.addresses import ShareLinks
from elude_api.jobs import streaming
from elude_api.jobs.admission import new_rooms
from elude_api.jobs.computing import IdleChildren
from elude_api.middleware.limits import LimitBodies
from elude_api.middleware.responses import CompressAcrossNetworks, ProtectiveHeaders
from elude_api.middleware.revocation import EndRevokedStreams
from elude_api.service import Service


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="elude",
        version=VERSION,
        # FastAPI's own documentation pages load from another host.
        docs_url=None,
        redoc_url=None,
        # Such a redirect would drop a proxy's path prefix.
        redirect_slashes=False,
        responses=errors.REFUSALS,
    )
    app.state.service = service
    app.state.rooms, app.state.idle_children = new_rooms(), IdleChildren()
    app.state.download_threads = CapacityLimiter(streaming.THREADS)
    errors.install(app)
    app.add_middleware(LimitBodies)
    app.add_middleware(EndRevokedStreams, database=service.database)
    app.add_middleware(CompressAcrossNetworks)
    app.add_middleware(ProtectiveHeaders)
    app.add_middleware(ShareLinks)
    for module in iter_modules(routes.__path__, f"{routes.__name__}."):
        app.include_router(import_module(module.name).router)
    return app
