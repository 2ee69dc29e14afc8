"""Generated code has one style, whatever the user's own is."""

from tests.support.generating import generate, openapi


def test_the_users_ruff_settings_change_nothing(tmp_path, monkeypatch):
    document = openapi({"Word": {"enum": ["é", "b"], "description": "Déjà vu."}})
    plain = generate(tmp_path, document).folder
    (tmp_path / "ruff.toml").write_text('format.quote-style = "single"\n')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RUFF_OUTPUT_FORMAT", "not a format")
    configured = generate(tmp_path, document).folder
    text = (plain / "models.py").read_text(encoding="utf-8")
    assert 'Literal["é", "b"]' in text
    assert (configured / "models.py").read_text(encoding="utf-8") == text
