import pytest

from tests.browser.stage import Stage
from tests.support.warm import WarmSite


@pytest.fixture(scope="module")
def stage(browser, tmp_path_factory):
    """One server for the module. Each test makes its own study on it."""
    with WarmSite(tmp_path_factory.mktemp("site")) as site:
        site.serve("--workers", 1)
        yield Stage(browser, site)
        assert "Traceback" not in site.log


@pytest.fixture(autouse=True)
def no_script_errors(stage):
    yield
    assert stage.clear() == []
