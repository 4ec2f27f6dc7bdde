import pytest

from pairmark.errors import UserError
from pairmark.llm import catalog
from pairmark.llm.usage import Usage

TABLE = '[big]\nbase_url = "http://127.0.0.1:1/v1"\nmodel = "m"\n'


@pytest.fixture
def toml(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    return tmp_path / "models.toml"


def test_the_default_model_comes_first_and_takes_every_setting(model, toml, monkeypatch):
    toml.write_text(TABLE)
    monkeypatch.setenv("PAIRMARK_LLM_MAX_OUTPUT_TOKENS", "9000")
    monkeypatch.setenv("PAIRMARK_LLM_INPUT_PRICE", "2")
    assert list(catalog.configured()) == ["default", "big"]
    assert (catalog.find().max_output_tokens, catalog.find().cost(Usage(500_000, 7))) == (9000, 1)
    with pytest.raises(UserError, match="Configured: default, big"):
        catalog.find("small")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[big", "not valid"),
        ('model = "m"', "each model is a table"),
        (TABLE + "concurrency = 0", r"\[big\]: concurrency"),
        (TABLE + 'api_key = "sk-planted"', "environment variable"),
        (TABLE + 'api_key_env = "sk-planted"', "environment variable"),
    ],
)
def test_a_mistake_in_the_file_is_named_without_repeating_a_key(toml, text, words):
    toml.write_text(text)
    with pytest.raises(UserError, match=words) as caught:
        catalog.configured()
    assert "sk-planted" not in str(caught.value) and catalog.usable() == {}
