"""Moving runs and sweeps between servers."""

import shutil
import sys
import tempfile
from typing import IO, Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from elude.results.reading import Bundle
from elude_api.access import Caller, ComparedRuns, ReadableRun, ReadableSweep, Writer
from elude_api.attachments import attachment, documented_file, file_name
from elude_api.errors import documented
from elude_api.service import Service, TheService
from elude_store.transfer import exporting
from elude_store.transfer.importing import Imported, import_bundle

router = APIRouter(prefix="/api", tags=["bundles"])

BUNDLE = documented_file("zip")
UPLOAD = {"required": True, "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
NO_ROOM = "the bundle is larger than half of the room that is left on the server's disk"
Compress = Annotated[bool, Query(description="Turn it off where the network is faster than compressing.")]


@router.get("/runs/{run_id}/bundle", **BUNDLE)
def export_run(run: ReadableRun, compress: Compress = True) -> Response:
    """The run as it stands, with all that is needed to carry on with it."""
    pieces = exporting.bundle_of_runs(run.database, [run.row.id], compress)
    return attachment(pieces, file_name(run.row.name, run.row.id, "bundle.zip"))


@router.get("/sweeps/{sweep_id}/bundle", **BUNDLE)
def export_sweep(sweep: ReadableSweep, compress: Compress = True) -> Response:
    """The sweep with all its members."""
    pieces = exporting.bundle_of_sweep(sweep.database, sweep.row.id, compress)
    return attachment(pieces, file_name(sweep.row.name, sweep.row.id, "bundle.zip"))


@router.get("/compare/bundle", **BUNDLE)
def export_runs(runs: ComparedRuns, service: TheService, compress: Compress = True) -> Response:
    """Several runs in one bundle."""
    pieces = exporting.bundle_of_runs(service.database, [run.row.id for run in runs], compress)
    return attachment(pieces, file_name(f"{len(runs)} runs", runs[0].row.id, "bundle.zip"))


@router.post(
    "/bundles",
    status_code=201,
    max_body_size=sys.maxsize,  # the disk sets the limit
    openapi_extra={"requestBody": UPLOAD},
    responses={200: {"model": Imported, "description": "All of it was here already."}, 507: documented(NO_ROOM)},
)
async def upload_bundle(caller: Writer, service: TheService, request: Request, response: Response) -> Imported:
    """Stores all of a bundle or, if anything is wrong with it, nothing. Unfinished runs arrive paused."""
    # The system's temporary folder is often held in memory.
    folder = service.config.folder.path if service.config.folder.path.is_dir() else tempfile.gettempdir()
    try:
        # It is there twice while it is stored.
        room, announced = shutil.disk_usage(folder).free // 2, int(request.headers.get("content-length", 0))
        if announced > room:
            raise HTTPException(507, NO_ROOM)
        with tempfile.TemporaryFile(dir=folder) as file:
            async for piece in request.stream():
                file.write(piece)
                if file.tell() > room:
                    raise HTTPException(507, NO_ROOM)
            file.flush()
            imported = await run_in_threadpool(_import, service, caller, file)
    except OSError as error:
        raise HTTPException(503, f"the server's disk did not take the bundle: {error.strerror}") from None
    response.status_code = 201 if imported.added else 200
    return imported


def _import(service: Service, caller: Caller, file: IO[bytes]) -> Imported:
    # Only an owner may store runs under other people's names.
    return import_bundle(service.database, Bundle(file), caller.name, keep_submitters=caller.role == "owner")
