import pytest

from tests.support.providers import KEY
from tests.support.studies import Person, import_records, make_study, pair_record


@pytest.fixture
def serving(request, db, settings, tmp_path, monkeypatch):
    """Call it with a provider's stand-in and any settings. That is then the only model, called "m"."""
    monkeypatch.setattr("pairmark.llm.asking.BACKOFF", (0.01, 0.01, 0.01))
    monkeypatch.setenv("STAND_IN_KEY", KEY)
    settings.DATA_DIR = tmp_path

    def serve(provider, configured=True, **its_settings):
        server = provider().__enter__()
        request.addfinalizer(server.__exit__)
        if configured:
            server.configure(tmp_path, **its_settings)
        return server

    return serve


@pytest.fixture
def labelled(db):
    """The owner of a study with labelled pairs, whose reports are long enough to cache."""

    def owner(pairs=2, slug="study", **settings):
        study, more = make_study(0, slug=slug, votes_per_pair=1, **settings), " More words follow." * 400
        records = [pair_record(n, votes=[{"annotator": "r", "choice": "a"}]) for n in range(pairs)]
        import_records(
            study, [each | {side: each[side] + more for side in ("report_a", "report_b")} for each in records]
        )
        return Person(study, "own", "owner")

    return owner
