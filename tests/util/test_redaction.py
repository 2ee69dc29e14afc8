from uhpkit._util.redaction import Redactor


def test_a_secret_that_contains_another_is_hidden_whole():  # AUTH-3
    redactor = Redactor(["sk-tidal", "sk-tidal-range"])
    assert redactor.redact("sk-tidal-range, sk-tidal") == "<hidden>, <hidden>"


def test_text_too_short_to_be_a_secret_is_left():
    assert Redactor(["", "true"]).redact("It is true.") == "It is true."
    assert Redactor(["true"], shortest=4).redact("It is true.") == "It is <hidden>."
