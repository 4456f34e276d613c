"""Finishing a run with a copy of an equal one's results. The copy keeps no trace of whose they were."""

from sqlalchemy import Connection, Executable, Table, bindparam, insert, or_, select

from elude.core.contracts import Json
from elude.core.version import PLATFORM
from elude_store.deleting import RESULTS
from elude_store.scheduling import leases
from elude_store.scheduling.progress import FINISHED
from elude_store.tables import runs

COPIED = ("iteration", "iterations", "digest", "column_names", "summary", "description", "platform", "portable")

_EQUAL = (
    select(runs.c.id)
    .where(runs.c.identity == bindparam("identity"), runs.c.seed == bindparam("seed"), runs.c.digest.is_not(None))
    .where(or_(runs.c.portable.is_(True), runs.c.platform == PLATFORM))
    .order_by(runs.c.ended.desc())
    .limit(1)
)
# One that is being deleted or extended just now is passed over.
_HELD = _EQUAL.add_columns(*runs.c[COPIED]).with_for_update(read=True, skip_locked=True)
_FINISH = leases.fenced(FINISHED | {"reused": True})


def _copying(table: Table) -> Executable:
    values = [bindparam("run", type_=column.type) if column.name == "run_id" else column for column in table.c]
    return insert(table).from_select(table.c.keys(), select(*values).where(table.c.run_id == bindparam("original")))


_COPIES = [_copying(table) for table in RESULTS]


def is_possible(connection: Connection, identity: str, seed: int) -> bool:
    return connection.execute(_EQUAL, {"identity": identity, "seed": seed}).first() is not None


def copy(connection: Connection, lease: leases.Lease, origin: Json, seed: int) -> bool:
    """Whether there was still a run to copy from. `origin` is as for `progress.commit`."""
    if not (original := connection.execute(_HELD, {"identity": origin["identity"], "seed": seed}).first()):
        return False
    values = {name: getattr(original, name) for name in COPIED}
    leases.change(connection, lease, _FINISH, **origin, **values)
    for statement in _COPIES:
        connection.execute(statement, {"run": lease.run_id, "original": original.id})
    return True
