"""What `uhpkit spec diff` prints, how it exits, and what it reads."""

import json

import pytest
from markdown_it import MarkdownIt

from tests.support import BUNDLED
from tests.support.generating import json_content, openapi, ref, save, uhpkit

TEXT = {"type": "string"}
HEAD = "openapi: 3.1.0\ninfo: {title: Trial, version: '1'}\n"


def shop(fields=None, tag="Orders", **rest):
    reply = {"description": "", **json_content(ref("Order"))}
    operation = {"operationId": "getOrder", "tags": [tag], "responses": {"200": reply}}
    order = {"type": "object", "properties": fields or {}}
    return openapi({"Order": order}, {"/order": {"get": operation | rest}})


OLD = shop({"paidAt": TEXT})
NEW = shop({"class": TEXT}, summary="Read it.")


@pytest.fixture
def diff(tmp_path):
    def diff(old, new, *options):
        files = save(tmp_path, old, "old.json"), save(tmp_path, new, "new.json")
        return uhpkit("spec", "diff", *files, *options)

    return diff


def test_text_is_grouped_by_tag(diff):
    new = NEW | {"info": {"title": "Trial", "version": "2"}}
    assert diff(OLD, new).stdout.splitlines() == [
        "Orders",
        "  breaking   GET /order 200: paidAt: the field is removed  [models.Order.paid_at]",
        "  additive   GET /order 200: class: an optional field is added  [models.Order.class_]",
        "  editorial  GET /order: 'summary' changes  [Client.get_order]",
        "",
        "Document",
        "  editorial  info: the version changes from 1 to 2",
        "",
        "1 breaking, 1 additive, 2 editorial.",
    ]


def test_markdown_is_grouped_by_severity(diff):
    assert diff(OLD, NEW, "--format", "markdown").stdout.split("\n\n") == [
        "### Breaking",
        "- Orders, `GET /order 200: paidAt`: the field is removed (`models.Order.paid_at`)",
        "### Additive",
        "- Orders, `GET /order 200: class`: an optional field is added (`models.Order.class_`)",
        "### Editorial",
        "- Orders, `GET /order`: 'summary' changes (`Client.get_order`)",
        "1 breaking, 1 additive, 1 editorial.\n",
    ]


def test_json_has_one_object_for_each_change(diff):
    new = shop(parameters=[{"name": "If-Match", "in": "header", "schema": TEXT}])
    assert json.loads(diff(shop(), new, "--format", "json").stdout) == {
        "changes": [
            {
                "severity": "additive",
                "location": "GET /order header If-Match",
                "message": "an optional parameter is added",
                "python": "Client.get_order(if_match=)",
                "tag": "Orders",
            }
        ]
    }
    assert json.loads(diff(OLD, OLD, "--format", "json").stdout) == {"changes": []}


def test_a_document_that_cannot_be_generated_is_still_compared(diff):
    xml = {"text/xml": {"schema": {"type": "array"}}}
    new = shop(parameters=[{"name": "sessionId", "in": "query", "content": xml}])
    assert "[Client.get_order(session_id=)]" in diff(shop(), new).stdout


@pytest.mark.parametrize(
    ("new", "statuses"),
    [
        (NEW, [1, 1, 1]),
        (shop({"paidAt": TEXT, "note": TEXT}), [0, 1, 1]),
        (shop({"paidAt": TEXT}, summary="Read it."), [0, 0, 1]),
        (OLD, [0, 0, 0]),
    ],
)
def test_fail_on_gates_a_severity_and_all_worse(new, statuses, diff):
    ungated = diff(OLD, new)
    gated = [
        diff(OLD, new, "--fail-on", s) for s in ("breaking", "additive", "editorial")
    ]
    assert [each.exit_code for each in (ungated, *gated)] == [0, *statuses]
    assert {each.stdout for each in gated} == {ungated.stdout}


def written_everywhere(text):
    """As a tag, in a location, and in a message."""
    return [shop({text: {"enum": each}}, text) for each in (["a"], ["a", text])]


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_a_document_cannot_write_to_the_terminal(form, diff):
    pair = written_everywhere("\x1b]0;a\x07\x9b2J\r\nforged\u202e")
    lines = diff(*pair, "--format", form).stdout.split("\n")
    assert sum(line.count("forged") for line in lines) >= 3
    assert all(line.isprintable() and not line.startswith("forged") for line in lines)


@pytest.mark.parametrize(
    "text",
    [
        *("<img src=x>", "[a](b)", "![a](b)", "*a*", "_a_", "__a__", "~~a~~", "&amp;"),
        *("`a`", "a``b`", "# a", "> a", "- a", "+ a", "1. a", "2) a", "a_b"),
    ],
)
def test_a_documents_text_stays_text_in_markdown(text, diff):
    report = diff(*written_everywhere(text), "--format", "markdown").stdout
    tokens = MarkdownIt().enable("strikethrough").parse(report)
    opened = [each.tag for each in tokens if each.nesting == 1]
    assert opened == ["h3", "ul", "li", "p", "p"]
    item = [each for each in tokens if each.type == "inline"][1].children
    assert [(each.type, each.content) for each in item[:3]] == [
        ("text", f"{text}, "),
        ("code_inline", f"GET /order 200: {text}"),
        ("text", f': may now also be "{text}" ('),
    ]


def test_markdown_makes_no_links_or_mentions(diff):
    old = shop(tag="https://a.test www.b.test @c #1")
    report = diff(old, old | {"paths": {}}, "--format", "markdown").stdout
    assert r"- https\://a.test www\.b.test \@c \#1, " in report


BAD = {
    "empty": ("", "neither OpenAPI"),
    "syntax": (HEAD + "paths: [a\nb: }", "not valid YAML"),
    "old format": ("openapi: 3.0.3", "convert it"),
    "no info": ("openapi: 3.1.0", "#/info/title"),
    "paths": (HEAD + "paths: []", ":3: this must be an object"),
    "operation": (HEAD + "paths: {/a: {get: 1}}", "must be an object"),
    "answer": (HEAD + "paths: {/a: {get: {responses: {200: ok}}}}", "be an object"),
    "tag": (HEAD + "paths: {/a: {get: {tags: [1]}}}", "must be text"),
    "parameter": (HEAD + "paths: {/a: {parameters: [{name: a}]}}", "0/in"),
    "flag": (HEAD + "paths: {/a: {put: {requestBody: {required: no}}}}", "true or"),
    "schema": (HEAD + "components: {schemas: {A: {type: 1}}}", "not valid JSON Schema"),
    "reference": (HEAD + "components: {schemas: {A: {$ref: '#/B'}}}", "leads nowhere"),
    "loop": (
        HEAD + "components: {schemas: {A: {$ref: '#/components/schemas/A'}}}",
        "defined by itself",
    ),
    "other kind": ("type: object", "only one is OpenAPI"),
}


def refusal(*arguments):
    result = uhpkit("spec", "diff", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    return line


@pytest.mark.parametrize("name", BAD)
def test_bad_input_is_one_line_that_names_the_file(name, tmp_path):
    text, words = BAD[name]
    bad = tmp_path / "bad.yaml"
    bad.write_text(text)
    good = save(tmp_path, OLD)
    for pair in ((good, bad), (bad, good), (BUNDLED[0], bad)):
        line = refusal(*pair)
        assert words in line and str(bad) in line


def test_what_is_not_there_is_refused(tmp_path):
    assert "cannot be read" in refusal(BUNDLED[0], tmp_path / "absent.yaml")
    assert str(tmp_path) in refusal(BUNDLED[0], tmp_path)
    assert f"use one of {', '.join(BUNDLED)}" in refusal("2020-01-01", BUNDLED[0])


def test_a_thousand_unions_on_one_value_get_an_answer(diff):
    old = {"allOf": [{"anyOf": [True]}] * 1000}
    assert "too many forms" in diff(old, old | TEXT).stdout


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "type: string\ndescription: |\n  Où\n  ça\n"),
        ("a.json", '{\n"type": "string",\n"description": "Où\\nça\\n"\n}'),
    ],
)
def test_a_file_saved_on_windows_is_the_same_document(name, text, tmp_path):
    file = tmp_path / name
    file.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    plain = save(tmp_path, TEXT | {"description": "Où\nça\n"})
    assert uhpkit("spec", "diff", plain, file, "--fail-on", "editorial").exit_code == 0


def test_yaml_is_read_by_version_1_2(tmp_path):
    scalars = {
        **{text: text for text in ("no", "on", "2026-10-19", "1:30", "1_000", "0b1")},
        "010": 10,
        "0o10": 8,
        "0x1F": 31,
        "1e3": 1000,
        ".5": 0.5,
        "-2.": -2,
        "~": None,
        "True": True,
        "'true'": "true",
        "!!str 1": "1",
    }
    fields = "".join(f"  f{n}:\n    const: {s}\n" for n, s in enumerate(scalars))
    anchors = "$defs: {A: &a {const: 1}, B: *a, C: &a {const: 2}, D: *a}\n"
    file = tmp_path / "a.yaml"
    file.write_text(f"{anchors}properties:\n{fields}")
    plain = {
        "$defs": {name: {"const": 1 if name in "AB" else 2} for name in "ABCD"},
        "properties": {f"f{n}": {"const": v} for n, v in enumerate(scalars.values())},
    }
    result = uhpkit("spec", "diff", save(tmp_path, plain), file)
    assert result.stdout == "0 breaking, 0 additive, 0 editorial.\n"
