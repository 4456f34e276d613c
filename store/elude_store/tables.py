"""The schema. A change here needs a migration. Times are seconds since 1970, by the database's clock."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    false,
    text,
)

metadata = MetaData()
Document = JSON(none_as_null=True)
_WAITING = text("turn IS NOT NULL")


def _run_id() -> Column[str]:
    return Column("run_id", String, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True)


sweeps = Table(
    "sweeps",
    metadata,
    Column("id", String, primary_key=True),
    Column("created", Double, nullable=False),
    Column("name", String, nullable=False),
    Column("owner", String, nullable=False),
    # A sweep takes turns as one submission, however many members it has.
    Column("turn", Double, nullable=False),
    Column("spec", Document, nullable=False),
    Column("search", String),
    Column("tags", Document),
)

runs = Table(
    "runs",
    metadata,
    Column("id", String, primary_key=True),
    Column("created", Double, nullable=False),
    Column("started", Double),
    Column("ended", Double),
    Column("name", String, nullable=False),
    Column("owner", String, nullable=False),
    Column("problem", String, nullable=False),
    Column("learner", String, nullable=False),
    Column("seed", BigInteger, nullable=False),
    Column("status", String, nullable=False),
    Column("iteration", Integer, nullable=False),
    Column("iterations", Integer, nullable=False),
    # Time spent computing, which leaves out waiting.
    Column("seconds", Double, nullable=False),
    Column("engine_version", Integer, nullable=False),
    Column("platform", String),
    # Whether it may carry on on another platform. Known once it has begun.
    Column("portable", Boolean),
    Column("digest", String),
    Column("sweep_id", String, ForeignKey("sweeps.id", ondelete="CASCADE")),
    Column("cell", Integer),
    # A member's place in its sweep's order of work.
    Column("position", Integer),
    # Set exactly while a worker may claim the run; the lowest goes first.
    Column("turn", Double),
    # Rises whenever the run changes hands. Only the holder of the current value can commit.
    Column("fence", Integer, nullable=False),
    # The slot that holds the lease: its worker's name, a slash and a number.
    Column("worker", String),
    Column("lease_until", Double),
    Column("expiries", Integer, nullable=False),
    # Long values come last, where SQLite need not step over them.
    Column("search", String, nullable=False),
    Column("tags", Document, nullable=False),
    Column("error", String),
    Column("column_names", Document),
    Column("summary", Document),
    Column("spec", Document, nullable=False),
    Column("problem_version", Integer, nullable=False, server_default="1"),
    Column("learner_version", Integer, nullable=False, server_default="1"),
    # What its kinds say of it, from its first results on.
    Column("description", Document),
    # The hash of each kind that is outside code, by role.
    Column("sources", Document, default=dict),
    # Set only if it was computed here from its start, by code that is known. Then an equal run may copy its results.
    Column("identity", String),
    Column("afresh", Boolean, nullable=False, server_default=false()),
    Column("reused", Boolean, nullable=False, server_default=false()),
    Index("runs_by_identity", "identity", "seed"),
    Column("sort_name", String),
    Index("runs_by_sweep", "sweep_id"),
    Index("runs_by_turn", "sweep_id", "turn", sqlite_where=_WAITING, postgresql_where=_WAITING),
    Index("runs_by_lease", "lease_until"),
    Index("runs_by_expiries", "expiries"),
    Index("runs_by_status", "status"),
    Index("runs_by_age", "created"),
)

blocks = Table(
    "blocks",
    metadata,
    _run_id(),
    Column("first", Integer, primary_key=True),
    Column("length", Integer, nullable=False),
    # Little-endian float64, one column after another.
    Column("data", LargeBinary, nullable=False),
)

events = Table(
    "events",
    metadata,
    _run_id(),
    Column("id", Integer, primary_key=True),
    Column("iteration", Integer, nullable=False),
    Column("data", Document, nullable=False),
    Index("events_by_iteration", "run_id", "iteration"),
)

strategies = Table(
    "strategies",
    metadata,
    _run_id(),
    Column("iteration", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("name", String, primary_key=True),
    Column("host", String, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("started", Double, nullable=False),
    Column("alive_until", Double, nullable=False),
    Column("slots", Integer, nullable=False),
    Column("version", String, nullable=False),
    Column("engine_version", Integer, nullable=False),
    Column("platform", String, nullable=False),
    Column("problems", Document, nullable=False),
    Column("learners", Document, nullable=False),
    # The run that each helping slot evaluates particles for.
    Column("helping", Document, nullable=False),
    # Why it cannot work at present, if so.
    Column("trouble", String),
    # Why it takes no messages at present, if so. It still finds runs, but helps with none.
    Column("broker_error", String),
)

checkpoints = Table(
    "checkpoints",
    metadata,
    _run_id(),
    Column("data", LargeBinary, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", String, primary_key=True),
    # SHA-256 suffices, since a token is 192 random bits and cannot be guessed.
    Column("hash", String, nullable=False),
    Column("role", String, nullable=False),
    # Its holder or, for a share link, who made it.
    Column("name", String, nullable=False),
    # The name in one letter case, which keeps names unique. A share link has none.
    Column("key", String),
    Column("created", Double, nullable=False),
    Column("expires", Double),
    # It falls with the named token that made it and expires no later, so that a leaked token leaves nothing behind.
    Column("made_with", String, ForeignKey("tokens.id", ondelete="CASCADE")),
    Column("sweep_id", String, ForeignKey("sweeps.id", ondelete="CASCADE")),
    # For a link that a server's own token made, which one that was.
    Column("owner_fingerprint", String),
    # How many runs a link was made for.
    Column("run_count", Integer),
    Index("tokens_by_hash", "hash", unique=True),
    Index("tokens_by_key", "key", unique=True),
)

shared_runs = Table(
    "shared_runs",
    metadata,
    Column("token_id", String, ForeignKey("tokens.id", ondelete="CASCADE"), primary_key=True),
    _run_id(),
    Column("position", Integer, nullable=False),
    Index("shared_runs_by_run", "run_id"),
)

idempotency_keys = Table(
    "idempotency_keys",
    metadata,
    # Hashes of the key with its sender, and of the request that it came with.
    Column("key", String, primary_key=True),
    Column("request", String, nullable=False),
    Column("created", Double, nullable=False),
    Column("outcome", Document),
    Index("idempotency_keys_by_age", "created"),
)
