"""The product's settings on a throwaway data folder, with file SQLite or, if asked for, a throwaway PostgreSQL."""

import atexit
import os
import shutil
import tempfile

for _name in [*os.environ]:
    if _name in ("DATABASE_URL", "REDIS_URL") or (_name.startswith("PAIRMARK_") and "_TEST_" not in _name):
        del os.environ[_name]
os.environ["PAIRMARK_DATA_DIR"] = tempfile.mkdtemp(prefix="pairmark-test-")
atexit.register(shutil.rmtree, os.environ["PAIRMARK_DATA_DIR"], ignore_errors=True)
ON_POSTGRESQL = os.environ.get("PAIRMARK_TEST_DATABASE") == "postgresql"
if ON_POSTGRESQL:
    os.environ["DATABASE_URL"] = "postgresql://postgres@127.0.0.1/postgres"  # conftest.py fills in the port.

from config.settings import *  # noqa: E402, F403
from config.settings import ALLOWED_HOSTS, DATA_DIR, DATABASES  # noqa: E402

os.environ.pop("DATABASE_URL", None)
if not ON_POSTGRESQL:
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
ALLOWED_HOSTS.append("testserver")
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
