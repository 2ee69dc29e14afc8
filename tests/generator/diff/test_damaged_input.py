"""A document or an overlay with a wrong value anywhere gets an answer, and no traceback."""

import copy
import random

import pytest

from tests.generator.diff import test_agreement
from tests.generator.diff.test_documents import DOCUMENTS
from tests.support.generating import openapi, save, uhpkit

JUNK = [None, True, 0, "", "a", [], [[]], [{}], {}, {"a": []}, {"$ref": "#/paths"}]
WHOLE = test_agreement.document("new")
ROUNDS = 40


def small_document(chance):
    """A few of the operations of the agreement test, with one of the other documents' keys."""
    paths = chance.sample(list(WHOLE["paths"])[-len(test_agreement.OPERATIONS) :], 2)
    paths += chance.sample(list(WHOLE["paths"]), 1)
    document = openapi() | DOCUMENTS[chance.choice(list(DOCUMENTS))][1]
    document["paths"] = document["paths"] | {
        each: WHOLE["paths"][each] for each in paths
    }
    document["components"] = WHOLE["components"]
    return copy.deepcopy(document)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key, (*path, key)
            yield from places(value[key], (*path, key))


def damaged(document, chance):
    document = copy.deepcopy(document)
    section = chance.choice(["paths", "paths", "components", None])
    owner, key, _ = chance.choice(
        [each for each in places(document) if section in (None, each[2][0])]
    )
    owner[key] = chance.choice(JUNK)
    return document


@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_document_or_overlay_gets_an_answer(seed, tmp_path):
    chance = random.Random(seed)
    for _ in range(ROUNDS):
        document = small_document(chance)
        good = save(tmp_path, document, "good.json")
        bad = save(tmp_path, damaged(document, chance), "bad.json")
        action = {"target": "$", "update": damaged(document, chance)}
        overlay = save(tmp_path, {"overlay": "1.0.0", "actions": [action]}, "mine.json")
        empty = save(tmp_path, openapi(), "empty.json")
        arguments = chance.choice(
            [(good, bad), (bad, good), (empty, bad, "--overlay", overlay)]
        )
        assert uhpkit("spec", "diff", *arguments).exit_code in (0, 2)
