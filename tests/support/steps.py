"""How much work SQLite does, which unlike time is the same on every machine."""

import re
from collections import Counter

import pytest
from django.db import connection

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite counts its steps.")


def steps_for(work):
    """In tens, for each statement, however long its lists of values."""
    taken, latest = Counter(), [""]

    def noted(execute, sql, *others):
        latest[0] = re.sub(r"%s(, %s)*", "?", sql)
        return execute(sql, *others)

    connection.connection.set_progress_handler(lambda: taken.update(latest), 10)
    try:
        with connection.execute_wrapper(noted):
            work()
    finally:
        connection.connection.set_progress_handler(None, 0)
    return taken
