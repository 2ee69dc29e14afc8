"""JSON that is handled in pieces means what it does when it is handled whole."""

import json
import random

import pytest

from uhpkit._util import long_json

CHARACTERS = 'ab "\\/\n\0é€😀u'


def random_value(chance, depth=0):
    kind = chance.randrange(5 if depth < 3 else 3)
    if kind == 0:
        return chance.choice([None, True, False, -7, 2**70, 0.25])
    if kind <= 2:
        return "".join(chance.choices(CHARACTERS, k=chance.randrange(150)))
    values = [random_value(chance, depth + 1) for _ in range(chance.randrange(4))]
    return values if kind == 3 else {f'"{n}é': each for n, each in enumerate(values)}


@pytest.fixture(autouse=True)
def short_pieces(monkeypatch):
    monkeypatch.setattr(long_json, "_PIECE", 17)
    monkeypatch.setattr(long_json, "_FIRST_WINDOW", 13)


def test_any_value_survives_being_cut_anywhere():
    chance = random.Random(1)
    for _ in range(500):
        value = random_value(chance)
        assert json.loads(long_json.dumps(value)) == value
        for ensure_ascii in (True, False):
            encoded = json.dumps(value, ensure_ascii=ensure_ascii).encode()
            assert long_json.loads(encoded) == value


@pytest.mark.parametrize("ending", ["", "\\", '\\x" '])
def test_a_broken_string_is_refused(ending):
    with pytest.raises(ValueError, match="JSON string"):
        long_json.loads(f'"{"a" * 40}{ending}'.encode())
