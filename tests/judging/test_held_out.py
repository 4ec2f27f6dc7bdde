import pytest
from click.testing import CliRunner

from config.cli import cli


def card(owner, name):
    return next(each for each in owner.send("get", "stats")["judges"] if each["name"] == name)


@pytest.mark.lengthy
def test_a_trained_judge_is_scored_only_on_pairs_that_it_was_not_trained_on(owner):
    owner.study.queries.update(split="train")
    owner.study.queries.filter(topic="Art").update(split="test")
    for name in ("oracle", "twin"):
        owner.start("judges", model=name)
    owner.attempt("post", "trained-models", name="Twin")
    found = {name: (card(owner, name)["trained"], card(owner, name)["agreement"]["n"]) for name in ("oracle", "twin")}
    assert found == {"oracle": (False, 12), "twin": (True, 4)}
    page = owner.get("judges/").text
    assert page.index("Prompted") < page.index(">Trained<")
    assert owner.send("get", "stats")["ensembles"] == []
    assert owner.get("judges/training/").context["teachers"] == ["oracle"]
    owner.api.delete(f"/api/v1/studies/{owner.slug}/trained-models/?name=twin")
    assert card(owner, "twin")["agreement"]["n"] == 12


def test_a_misspelt_study_still_keeps_trained_pairs_out(owner, settings):
    owner.study.queries.update(split="train")
    owner.study.queries.filter(topic="Art").update(split="test")
    owner.start("judges", model="twin")
    models = settings.DATA_DIR / "models.toml"
    models.write_text(models.read_text().replace("[twin]\n", '[twin]\ntrained_on = "stduy"\n'))
    assert card(owner, "twin")["agreement"]["n"] == 4


def test_the_command_forgets_a_trained_model_once(owner, monkeypatch):
    monkeypatch.setattr("config.commands.prepare", lambda: None)
    owner.attempt("post", "trained-models", name="twin")
    first, second = (CliRunner().invoke(cli, ["train", "forget", owner.slug, "Twin"]) for _time in range(2))
    assert first.exit_code == 0 and not owner.study.trained_models.exists()
    assert "this study has no “twin”" in str(second.exception)
