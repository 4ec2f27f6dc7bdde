"""What SQLite and PostgreSQL do differently: write locks, long exclusive work and snapshots.

Nothing here outlives a transaction on PostgreSQL, because a pooler such as PgBouncer hands the session on after each.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, Self

import orjson
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, InternalError, connection, connections, transaction
from django.db.models.expressions import RawSQL
from filelock import FileLock

from pairmark import ids

if TYPE_CHECKING:
    import psycopg
    from django.db.models import Model


class _ReadingAhead:
    """A thread that runs a snapshot's next query on the snapshot's own connection."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._latest: Future[Any] | None = None

    def ask(self, query: Callable[[], Any]) -> Future[Any]:
        self._latest = self._thread.submit(query)
        return self._latest

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._thread.shutdown(cancel_futures=True)
        # After a failed query, any other says only that the transaction is aborted.
        if isinstance(error, InternalError) and self._latest and not self._latest.cancelled():
            self._latest.result()


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.unsynced = False
        self.ahead: _ReadingAhead | None = None
        """During a snapshot."""
        self.exclusive: set[str] = set()


LOG_PAGES = 1000
"""SQLite's own default for how long its log grows between checkpoints."""
_sqlite_writer = threading.RLock()
_thread = _ThreadState()


@cache
def on_sqlite() -> bool:
    return connection.vendor == "sqlite"


@cache
def _file_lock(name: str, poll: float) -> FileLock:
    return FileLock(settings.DATA_DIR / f"{name}.lock", poll_interval=poll)


@contextmanager
def writing(subject: str) -> Iterator[None]:
    """A transaction that waits its turn behind others on the same subject. Keep it short.

    SQLite has one writer whatever the subject. Its own busy handler naps for up to 100 ms between tries, which
    would let an import starve the annotators, so writers queue on a lock first.
    """
    if on_sqlite():
        with _sqlite_writer, _file_lock("write", 0.0005), transaction.atomic():
            yield
    else:
        with transaction.atomic():
            # Left to itself, it plans the queue's query afresh each time, which takes longer than running it.
            generic = "set_config('plan_cache_mode', 'force_generic_plan', true)"
            execute(f"SELECT pg_advisory_xact_lock(%s), {generic}", [ids.number(subject)])
            if _thread.unsynced:
                execute("SET LOCAL synchronous_commit = off")
            yield


def connect_apart() -> psycopg.Connection:
    """A connection to PostgreSQL from outside the pool."""
    import psycopg

    with connection.wrap_database_errors:
        return psycopg.connect(**connection.get_connection_params())


@contextmanager
def exclusive(subject: str) -> Iterator[None]:
    """Let one process at a time do some long work, outside any transaction. A crash releases the lock."""
    if on_sqlite():
        with _file_lock(subject, 0.05):
            yield
        return
    if subject in _thread.exclusive:
        yield
        return
    # The lock belongs to a transaction that stays open on a connection of its own, and that reads nothing.
    with closing(connect_apart()) as holder:
        with connection.wrap_database_errors:
            holder.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            holder.execute("SELECT pg_advisory_xact_lock(%s)", [ids.number("exclusive", subject)])
        _thread.exclusive.add(subject)
        try:
            yield
        finally:
            _thread.exclusive.remove(subject)


@contextmanager
def snapshot() -> Iterator[None]:
    """Read one consistent state of the database for as long as needed, without holding up writers."""
    if connection.in_atomic_block or _thread.ahead:
        yield
        return
    # Not atomic(): on SQLite that would take the write lock.
    execute("BEGIN DEFERRED" if on_sqlite() else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    try:
        with _ReadingAhead() as _thread.ahead:
            yield
    finally:
        _thread.ahead = None
        execute("ROLLBACK")


@contextmanager
def unsynced(log_pages: int = 5 * LOG_PAGES) -> Iterator[None]:
    """Commits do not wait for the disk. For rows that mean nothing until a later, ordinary commit, which syncs them.

    More `log_pages` suit work that changes the same pages again and again, but each checkpoint holds up writers longer.
    As many are kept in memory.
    """
    if connection.in_atomic_block:
        yield
        return
    _thread.unsynced = True
    if on_sqlite():
        execute("PRAGMA synchronous=NORMAL")
        _keep_pages(log_pages)
    try:
        yield
    finally:
        _thread.unsynced = False
        if on_sqlite():
            execute("PRAGMA synchronous=FULL")
            _keep_pages(LOG_PAGES)


def _keep_pages(count: int) -> None:
    fetch(f"PRAGMA wal_autocheckpoint={count}")
    execute(f"PRAGMA cache_size={count}")


def empty_log() -> bool:
    """Have SQLite forget the old pages that its log still holds. False while a reader needs them; it never waits."""
    if not on_sqlite() or connection.in_atomic_block:
        return True
    ((patience,),) = fetch("PRAGMA busy_timeout")
    execute("PRAGMA busy_timeout=0")
    try:
        busy, *_pages = fetch("PRAGMA wal_checkpoint(TRUNCATE)")[0]
    finally:
        execute(f"PRAGMA busy_timeout={patience}")
    return not busy


def release() -> None:
    """Give this thread's pooled connection back before a long wait."""
    if not on_sqlite() and not connection.in_atomic_block:
        connection.close()


def analyse(*models: type[Model], columns: str = "") -> None:
    """Refresh PostgreSQL's statistics on their tables, or on only these columns."""
    if not on_sqlite():
        which = f" ({columns})" if columns else ""
        execute("ANALYZE " + ", ".join(model._meta.db_table + which for model in models))


@cache
def _behind_a_pooler() -> bool:
    """A pooler makes up the process id that it announces. Through one, a prepared statement may be anybody's."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        return cursor.fetchone()[0] != connection.connection.info.backend_pid


def _on_postgres(sql: str, params: Sequence[Any]) -> Callable[[], psycopg.Cursor]:
    """The query, for any thread to run. It is prepared if it runs often, where Django's cursor plans it afresh."""
    import psycopg

    database = connections[DEFAULT_DB_ALIAS]
    if database.connection is None:
        database.ensure_connection()
    session, prepare = database.connection, False if _behind_a_pooler() else None

    def query() -> psycopg.Cursor:
        with database.wrap_database_errors:
            return psycopg.Cursor(session).execute(sql, params, prepare=prepare)

    return query


def _run(sql: str, params: Sequence[Any]) -> Any:
    if not on_sqlite():
        return _on_postgres(sql, params)()
    (cursor := connections[DEFAULT_DB_ALIAS].cursor()).execute(sql, params)
    return cursor


def is_true(column: str) -> str:
    """As Django writes it in a partial index. SQLite uses such an index only for a condition that is spelt alike."""
    return f"{column} = 1" if on_sqlite() else column


def marks(values: Sized) -> str:
    """A placeholder for each."""
    return ", ".join(["%s"] * len(values))


def execute(sql: str, params: Sequence[object] = ()) -> int:
    return _run(sql, params).rowcount


def listed(row_ids: Sequence[int]) -> RawSQL:
    """For an `__in` lookup. The ORM takes longer over each id of a plain list than the database takes over its row."""
    if on_sqlite():
        return RawSQL("SELECT value FROM json_each(%s)", [orjson.dumps(row_ids).decode()])
    return RawSQL("SELECT unnest(%s::bigint[])", ["{" + ",".join(map(str, row_ids)) + "}"])


def delete_rows(table: str, row_ids: Sequence[int]) -> None:
    """Without the ORM's collector, which would load each row. Nothing may refer to them at the commit."""
    among = listed(row_ids)
    execute(f"DELETE FROM {table} WHERE id IN ({among.sql})", among.params)


@contextmanager
def references_unchecked() -> Iterator[None]:
    """Inside `writing`. PostgreSQL's checks of foreign keys run row by row, and take several times as long as deleting.

    Only an account that may set `session_replication_role`, such as a superuser, is spared them.
    """
    set_role = "SELECT set_config(%s, %s, true) WHERE has_parameter_privilege(%s, 'SET')"
    name = "session_replication_role"
    is_set = not on_sqlite() and fetch(set_role, [name, "replica", name])
    yield
    if is_set:
        fetch(set_role, [name, "origin", name])


def fetch(sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    return _run(sql, params).fetchall()


def fetch_each(sql: str, each_params: Iterable[Sequence[Any]]) -> Iterator[list[tuple[Any, ...]]]:
    """In a snapshot, PostgreSQL finds the next rows while the caller works on these."""
    if on_sqlite() or not (ahead := _thread.ahead):
        yield from (fetch(sql, params) for params in each_params)
        return
    asked = (ahead.ask(_on_postgres(sql, params)) for params in each_params)
    current = next(asked, None)
    while current:
        cursor, current = current.result(), next(asked, None)
        yield cursor.fetchall()
