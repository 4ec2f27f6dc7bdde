import shutil

import pytest
from django.conf import settings as django_settings
from django.utils import translation
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from tests.support import services
from tests.support.services import need
from tests.support.site import BROWSER_FLAGS, Site
from tests.support.standin import StandIn
from tests.support.studies import SHARED
from tests.support.warm import WarmSite

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres():
    need("PostgreSQL", services.postgres_program("initdb"))
    with services.running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if django_settings.ON_POSTGRESQL:
        django_settings.DATABASES["default"]["PORT"] = request.getfixturevalue("postgres").port


@pytest.fixture
def redis_url():
    need("Redis", shutil.which("redis-server"))
    with services.Redis() as server:
        yield server.url


@pytest.fixture(scope="module")
def browser():
    """Per module: while Playwright runs, Django refuses database calls from this thread."""
    from playwright.sync_api import sync_playwright

    # The shell has no windows to draw, which saves a third of the time.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    path = need("Chromium", next(filter(None, map(shutil.which, names)), None))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=BROWSER_FLAGS)


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """A data folder with an empty database. Copying it is far quicker than migrating for each test."""
    with Site(tmp_path_factory.mktemp("migrated")) as empty:
        empty.python("")
    return empty.folder / "data"


@pytest.fixture(scope="session")
def migrated_postgres(tmp_path_factory, postgres):
    with Site(tmp_path_factory.mktemp("migrated"), DATABASE_URL=postgres.new_database()) as empty:
        empty.python("")
    return empty.env["DATABASE_URL"].rpartition("/")[2]


@pytest.fixture
def empty_site(tmp_path):
    with WarmSite(tmp_path) as running:
        yield running


@pytest.fixture
def site(empty_site, migrated):
    shutil.copytree(migrated, empty_site.folder / "data")
    return empty_site


@pytest.fixture(params=["sqlite", "postgresql"])
def any_site(request, site):
    if request.param == "postgresql":
        template = request.getfixturevalue("migrated_postgres")
        site.env["DATABASE_URL"] = request.getfixturevalue("postgres").new_database(template)
    return site


@pytest.fixture
def model(monkeypatch):
    """The default model, for this process. Retries do not wait."""
    monkeypatch.setattr("pairmark.llm.asking.BACKOFF", (0.01, 0.01, 0.01))
    with StandIn() as server:
        for name, value in server.variables().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def models(model, settings, tmp_path):
    """Call it with a manner for each further model's name."""
    settings.DATA_DIR = tmp_path
    return lambda **manners: model.configure(tmp_path, **manners)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("The public data is not beside this checkout")
    return SHARED


@pytest.fixture(autouse=True)
def in_english():
    """A request's language stays active in its thread."""
    translation.deactivate()


def pytest_itemcollected(item):
    """So that the second pass, on PostgreSQL, can leave out the tests that never touch a database."""
    if item.get_closest_marker("django_db") or {"db", "transactional_db"} & set(item.fixturenames):
        item.add_marker("database")
