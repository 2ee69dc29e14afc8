"""Each kind of change to a schema, both ways, on both sides, at a seeded depth."""

import json
import random

import pytest

from tests.support.generating import json_content, openapi, ref, save, uhpkit

TEXT, WHOLE, NULL = ({"type": each} for each in ("string", "integer", "null"))
LIST = {"type": "array"}

# The worst severity in a request, and in a reply.
NARROWS, WIDENS = ("breaking", "additive"), ("additive", "breaking")
BREAKS, ADDS, REWORDS = ((each,) * 2 for each in ("breaking", "additive", "editorial"))


def thing(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def tagged(tag, **properties):
    return thing("kind", kind={"const": tag}, **properties)


CAT, DOG, OWL = tagged("cat", a=TEXT), tagged("dog", a=WHOLE), tagged("owl")
CLOSED = {"additionalProperties": False}
CONSTS = {"oneOf": [{"const": "a"}, {"const": "b"}]}
OVERLAPPING = [thing("a", a=TEXT), thing("b", b=TEXT)]

# The first of each pair allows all that the second does, and more.
NARROWINGS = {
    "is now required": (thing(a=TEXT), thing("a", a=TEXT)),
    "minLength": (TEXT, TEXT | {"minLength": 1}),
    "maxLength": (TEXT | {"maxLength": 9}, TEXT | {"maxLength": 8}),
    "minimum": (WHOLE | {"minimum": -2}, WHOLE | {"minimum": -1}),
    "maximum": (WHOLE, WHOLE | {"maximum": 0}),
    "(exclusive)": (
        {"type": "number", "maximum": 1},
        {"type": "number", "exclusiveMaximum": 1},
    ),
    "multipleOf": (WHOLE | {"multipleOf": 2}, WHOLE | {"multipleOf": 6}),
    "minItems": (LIST, LIST | {"minItems": 1}),
    "maxItems": (LIST, LIST | {"maxItems": 3}),
    "minProperties": (thing(), thing() | {"minProperties": 1}),
    "maxProperties": (thing(), thing() | {"maxProperties": 1}),
    "unique": (LIST, LIST | {"uniqueItems": True}),
    'no longer be "b"': ({"enum": ["a", "b"]}, {"enum": ["a"]}),
    'no longer be "a"': (CONSTS, {"const": "b"}),
    "must now be one of": (TEXT, TEXT | {"enum": ["a"]}),
    "from number": ({"type": "number"}, WHOLE),
    "null to string": ({"type": ["string", "null"]}, TEXT),
    "or null to": ({"anyOf": [CAT, NULL]}, CAT),
    'kind = "owl"': ({"oneOf": [CAT, OWL, DOG]}, {"oneOf": [DOG, CAT]}),
    'kind = "dog"': ({"oneOf": [DOG, CAT]}, CAT),
    "swapped": ({"anyOf": OVERLAPPING}, {"oneOf": OVERLAPPING}),
    "'pattern' is added": (TEXT, TEXT | {"pattern": "^a"}),
    "'not' is added": (TEXT, TEXT | {"not": {"const": "a"}}),
    "'contains' is added": (LIST, LIST | {"contains": TEXT}),
    "other fields": (thing(a=TEXT), thing(a=TEXT) | CLOSED),
    "anything to string": (thing(), thing() | {"additionalProperties": TEXT}),
}
# Old, new, the effect, and the effect of going back.
MUTATIONS = {words: (*pair, NARROWS, WIDENS) for words, pair in NARROWINGS.items()} | {
    "an optional field is added": (thing(), thing(a=TEXT), ADDS, BREAKS),
    "a required field is added": (thing(), thing("a", a=TEXT), NARROWS, BREAKS),
    "closed object": (thing() | CLOSED, thing(a=TEXT) | CLOSED, WIDENS, BREAKS),
    "from string": (TEXT, WHOLE, BREAKS, BREAKS),
    "from anything": (LIST, LIST | {"items": {"oneOf": [CAT, DOG]}}, NARROWS, BREAKS),
    'also be "c"': ({"enum": ["a", "b"]}, {"enum": ["a", "c"]}, BREAKS, BREAKS),
    "from 2 to 3": (*(WHOLE | {"multipleOf": n} for n in (2, 3)), BREAKS, BREAKS),
    "'pattern' changes": (*(TEXT | {"pattern": p} for p in "ab"), BREAKS, BREAKS),
    "to string": (LIST, LIST | {"prefixItems": [TEXT]}, NARROWS, WIDENS),
    "'tidal' changes": (TEXT, TEXT | {"tidal": 1}, REWORDS, REWORDS),
    "'format' changes": (TEXT, TEXT | {"format": "uri"}, REWORDS, REWORDS),
    "now has the default": (TEXT, TEXT | {"default": "a"}, ADDS, BREAKS),
    "the default changes": (*(CONSTS | {"default": d} for d in "ab"), BREAKS, BREAKS),
    'now include "c"': (
        *(TEXT | {"examples": list(each)} for each in ("ab", "abc")),
        *(ADDS, REWORDS),
    ),
    "'examples' changes": (
        *(WHOLE | {"examples": each} for each in ([1, 2], [1, 2, 3])),
        *(REWORDS, REWORDS),
    ),
    "'description' changes": (TEXT, TEXT | {"description": "A."}, REWORDS, REWORDS),
    "'x-note' changes": (TEXT, TEXT | {"x-note": 1}, REWORDS, REWORDS),
    "deprecated": (TEXT, TEXT | {"deprecated": True}, REWORDS, REWORDS),
}


def by_reference(schema, named):
    name = f"Part{len(named)}"
    named[name] = schema
    return ref(name)


# How a schema is put inside another, and the step that this adds to its location.
WRAPPERS = [
    (by_reference, ""),
    (lambda s, _: {"allOf": [{"title": "Base"}, s]}, ""),
    (lambda s, _: {"anyOf": [{"type": "boolean"}, s]}, ""),
    (lambda s, n: {"anyOf": [by_reference(s, n), {"type": "boolean"}]}, ""),
    (lambda s, _: thing(other=TEXT, inner=s), ".inner"),
    (lambda s, n: {"allOf": [by_reference(thing(b=TEXT), n), thing(mix=s)]}, ".mix"),
    (lambda s, _: {"oneOf": [tagged("x", pet=TEXT), tagged("y", pet=s)]}, ".pet"),
    (lambda s, _: LIST | {"items": s}, "[]"),
    (lambda s, _: {"type": "object", "additionalProperties": s}, ".*"),
]


def document(schema, *sides, named=None):
    operation = {"responses": {"200": {"description": ""}}}
    if "request" in sides:
        operation["requestBody"] = json_content(schema)
    if "reply" in sides:
        operation["responses"]["200"] |= json_content(schema)
    return openapi(named, {"/a": {"post": operation}})


def buried(schema, side, wrappers):
    named = {}
    for wrap, _ in wrappers:
        schema = wrap(schema, named)
    return document(thing(top=schema), side, named=named)


@pytest.fixture
def changes(tmp_path):
    def changes(old, new):
        files = save(tmp_path, old, "old.json"), save(tmp_path, new, "new.json")
        result = uhpkit("spec", "diff", *files, "--format", "json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)["changes"]

    return changes


def judged(found):
    return [(each["severity"], each["location"]) for each in found]


@pytest.mark.parametrize("words", MUTATIONS)
def test_a_change_is_judged_by_its_side_and_direction(words, changes):
    old, new, forward, backward = MUTATIONS[words]
    order = random.Random(words).sample(WRAPPERS, len(WRAPPERS))
    for wrappers in ([], order[:4], order[4:]):
        steps = "top" + "".join(step for _, step in reversed(wrappers))
        for index, (side, root) in enumerate([("request", "body"), ("reply", "200")]):
            pair = [buried(each, side, wrappers) for each in (old, new)]
            there, back = changes(*pair), changes(*reversed(pair))
            assert any(words in each["message"] for each in there)
            for found, expected in ((there, forward), (back, backward)):
                assert found[0]["severity"] == expected[index], (side, found)
                for each in found:
                    assert each["location"].startswith(f"POST /a {root}: {steps}")


SIZES = [{"maxLength": 1}, {"minLength": 5}]
SHAPES = [{"pattern": "^a"}, {"pattern": "b$"}]
REWRITINGS = {
    "enum order": ({"enum": ["a", "b"]}, {"enum": ["b", "a"]}),
    "enum as constants": ({"enum": ["a", "b"]}, CONSTS),
    "enum of one": ({"enum": [1.0]}, {"const": 1}),
    "field order": (thing("a", "b", a=TEXT, b=WHOLE), thing("b", "a", b=WHOLE, a=TEXT)),
    "split object": (
        thing("a", a=TEXT, b=WHOLE),
        {"allOf": [thing(b=WHOLE), thing("a", a=TEXT)]},
    ),
    "null as a member": (
        {"type": ["string", "null"], "pattern": "^a", "format": "uri"},
        {"anyOf": [NULL, TEXT | {"pattern": "^a", "format": "uri"}]},
    ),
    "member order": ({"oneOf": [CAT, DOG, OWL]}, {"oneOf": [OWL, CAT, DOG]}),
    "member order, with examples": tuple(
        {"oneOf": [tagged(t, a={"examples": list(t)}) for t in order]}
        for order in (("ab", "abc"), ("abc", "ab"))
    ),
    "order in two unions": tuple(
        TEXT | {"allOf": [{"anyOf": SIZES[::step]}, {"anyOf": SHAPES}]}
        for step in (1, -1)
    ),
    "nested union": (
        {"oneOf": [CAT, DOG, OWL]},
        {"oneOf": [{"oneOf": [OWL, CAT]}, DOG]},
    ),
    "members that cannot overlap": ({"oneOf": [CAT, DOG]}, {"anyOf": [CAT, DOG]}),
    "idle limits": (TEXT, TEXT | {"minLength": 0, "maxItems": 1}),
    "whole bound": (WHOLE | {"minimum": 1}, WHOLE | {"exclusiveMinimum": 0}),
    "open object": (thing(), thing() | {"additionalProperties": True}),
}


@pytest.mark.parametrize("name", REWRITINGS)
def test_the_same_meaning_in_other_words_is_no_change(name, changes):
    for wrappers in ([], random.Random(name).sample(WRAPPERS, 4)):
        for side in ("request", "reply"):
            old, new = (buried(each, side, wrappers) for each in REWRITINGS[name])
            assert changes(old, new) == changes(new, old) == []


def test_a_shared_schema_is_listed_once_where_it_breaks(changes):
    old, new = (
        document(ref("A"), "request", "reply", named={"A": {"enum": list(each)}})
        for each in ("a", "ab")
    )
    assert judged(changes(old, new)) == [("breaking", "POST /a 200")]
    assert judged(changes(new, old)) == [("breaking", "POST /a body")]


def test_a_schema_that_holds_itself_is_compared_once(changes):
    old, new = (
        document(ref("A"), "reply", named={"A": thing(next=ref("A"), a=each)})
        for each in (TEXT, WHOLE)
    )
    assert judged(changes(old, new)) == [("breaking", "POST /a 200: a")]


@pytest.mark.parametrize(
    ("flag", "side", "other"),
    [("readOnly", "request", "reply"), ("writeOnly", "reply", "request")],
)
def test_a_one_way_field_counts_on_one_side(flag, side, other, changes):
    old, new = thing(a=TEXT), thing(a=TEXT | {flag: True})
    assert (
        changes(document(old, side), document(new, side))[0]["severity"] == "breaking"
    )
    assert changes(document(old, other), document(new, other)) == []
    unused = changes(openapi({"A": old}), openapi({"A": new}))
    assert judged(unused) == [("breaking", "A: a")]


@pytest.mark.parametrize(
    ("side", "expected"), [(None, BREAKS), ("request", NARROWS), ("reply", WIDENS)]
)
def test_an_unused_schema_is_on_both_sides_unless_marked(side, expected, changes):
    outer = thing(inner=ref("Inner")) | ({"x-uhp-side": side} if side else {})
    wide, narrow = (
        openapi({"Inner": each, "Outer": outer}) for each in NARROWINGS["minLength"]
    )
    found = changes(wide, narrow) + changes(narrow, wide)
    assert tuple(each["severity"] for each in found) == expected


def test_renaming_a_schema_breaks_nothing_but_removing_an_unused_one_does(changes):
    old, new = (document(ref(n), "reply", named={n: CAT}) for n in "AB")
    assert judged(changes(old, new)) == [("additive", "B"), ("editorial", "A")]
    old, new = (openapi({n: CAT}) for n in "AB")
    assert judged(changes(old, new)) == [("additive", "B"), ("editorial", "A")]
    assert judged(changes(old, openapi())) == [("breaking", "A")]


def test_too_many_forms_to_compare_are_breaking_only_if_they_change(changes):
    def forms(most):
        unions = [{"anyOf": [thing(f"a{n}"), thing(f"b{n}")]} for n in range(9)]
        return document({"allOf": unions, "maxProperties": most}, "request")

    assert changes(forms(20), forms(20)) == []
    assert judged(changes(forms(20), forms(30))) == [("breaking", "POST /a body")]


def test_json_schema_files_are_judged_on_both_sides(changes):
    old, new = ({"$defs": {"A": each}} for each in NARROWINGS["minLength"])
    assert judged(changes(old, new) + changes(new, old)) == [("breaking", "A")] * 2
    union = {"oneOf": [CAT, DOG]}
    assert judged(changes(CAT, union)) == [("breaking", "#")]
