"""What a caller may do. Every route that is not meant to be open takes one of the types defined here."""

from typing import Annotated

from fastapi import Depends, HTTPException, Query

from elude.core.errors import InputError
from elude.core.registry import MissingKind
from elude_api.callers import Caller as Caller
from elude_api.callers import identify
from elude_api.service import Service, TheService
from elude_store.errors import NotFound
from elude_store.records import StoredRun
from elude_store.runs import Run
from elude_store.scheduling import control
from elude_store.sweep_records import StoredSweep

MOST_COMPARED = 200

Visitor = Annotated[Caller, Depends(identify)]
"""Holds any valid token, perhaps only a share link's. Use it beside a type that says what they may see."""


async def _reader(caller: Visitor) -> Caller:
    if not caller.can_browse:
        raise HTTPException(403, "a share link can only read what was shared")
    return caller


Reader = Annotated[Caller, Depends(_reader)]
"""May see everything on the server."""


async def _writer(caller: Reader) -> Caller:
    if not caller.can_write:
        raise HTTPException(403, "a viewer can only read; ask the server's owner for a member's token")
    return caller


Writer = Annotated[Caller, Depends(_writer)]
"""May submit."""


async def _owner(caller: Reader) -> Caller:
    if caller.role != "owner":
        raise HTTPException(403, "only an owner can do this")
    if caller.by_cookie:  # or a stolen cookie, which expires, could be traded for a token, which need not
        raise HTTPException(403, "this needs the token itself, not a browser's sign-in; use 'elude token'")
    return caller


Owner = Annotated[Caller, Depends(_owner)]
"""May give and take away tokens."""


def check_own(caller: Caller, kind: str, item_id: str, submitter: str) -> None:
    if not caller.may_change(submitter):
        raise HTTPException(403, f"{kind} {item_id} is {submitter}'s; members can change and share only their own")


def allows(caller: Caller, run: Run, change: control.Change, status: str | None = None) -> bool:
    """Whether the server would make this change, now or else in `status`. Pages offer just those."""
    try:
        return caller.may_change(run.owner) and not control.objection(run, change, status)
    except MissingKind:
        return False


def readable_run(service: Service, caller: Caller, run_id: str) -> StoredRun:
    """To a share link, a run that is not shared looks just like one that does not exist."""
    run = StoredRun.get(service.database, run_id)
    if caller.can_browse or run.row.id in caller.run_ids or (caller.sweep_id and run.row.sweep_id == caller.sweep_id):
        return run
    raise NotFound(f"there is no run {run_id[:40]!r}")


def _readable_run(run_id: str, service: TheService, caller: Visitor) -> StoredRun:
    return readable_run(service, caller, run_id)


def _own_run(run_id: str, service: TheService, caller: Writer) -> StoredRun:
    run = StoredRun.get(service.database, run_id)
    check_own(caller, "run", run.row.id, run.row.owner)
    return run


def _compared_runs(
    service: TheService, caller: Visitor, runs: Annotated[str, Query(description="Ids separated by commas.")] = ""
) -> list[StoredRun]:
    ids = list(dict.fromkeys(filter(None, runs.split(","))))
    if not 1 <= len(ids) <= MOST_COMPARED:
        raise InputError(f"select between 1 and {MOST_COMPARED} runs to compare")
    # A link's address goes on naming the runs that were deleted, and opens the others.
    left = [run_id for run_id in ids if run_id in caller.run_ids]
    if left and len(ids) - len(left) <= (caller.run_count or MOST_COMPARED) - len(caller.run_ids):
        ids = left
    return [readable_run(service, caller, run_id) for run_id in ids]


def _readable_sweep(sweep_id: str, service: TheService, caller: Visitor) -> StoredSweep:
    if caller.can_browse or sweep_id == caller.sweep_id:
        return StoredSweep.get(service.database, sweep_id)
    raise NotFound(f"there is no sweep {sweep_id[:40]!r}")


def _own_sweep(sweep_id: str, service: TheService, caller: Writer) -> StoredSweep:
    sweep = StoredSweep.get(service.database, sweep_id)
    check_own(caller, "sweep", sweep.row.id, sweep.row.owner)
    return sweep


ReadableRun = Annotated[StoredRun, Depends(_readable_run)]
"""The run at `{run_id}`, if the caller may see it."""
OwnRun = Annotated[StoredRun, Depends(_own_run)]
"""The run at `{run_id}`, if the caller may change it."""
ComparedRuns = Annotated[list[StoredRun], Depends(_compared_runs)]
"""The runs named in `?runs=`, if the caller may see them all."""
ReadableSweep = Annotated[StoredSweep, Depends(_readable_sweep)]
"""The sweep at `{sweep_id}`, if the caller may see it."""
OwnSweep = Annotated[StoredSweep, Depends(_own_sweep)]
"""The sweep at `{sweep_id}`, if the caller may change it."""
