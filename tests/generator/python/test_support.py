"""A package holds only the support modules that it needs."""

import ast

import pytest

from tests.support.generating import generate, json_content, openapi, save, uhpkit
from tests.support.tools import assert_clean

TEXT = {"type": "string"}
NOTE = {"type": "object", "properties": {"text": TEXT}}
STORED = {"type": "object", "properties": {"id": TEXT | {"readOnly": True}}}


def posting(body, reply):
    operation = {
        "requestBody": body,
        "responses": {"200": {"description": "", **reply}},
    }
    return openapi(paths={"/notes": {"post": operation}})


def content(media_type, schema, key="schema"):
    return {"content": {media_type: {key: schema}}}


PLAIN = posting(json_content(NOTE), json_content(NOTE))
# Each document, with the modules that it needs beyond those of the plain one.
FEATURES = {
    "multipart": (
        posting(content("multipart/form-data", NOTE), json_content(NOTE)),
        {"form_parser", "multipart_reading"},
    ),
    "read only": (posting(json_content(STORED), json_content(STORED)), {"one_way"}),
    "JSON Lines": (
        posting(json_content(NOTE), content("application/jsonl", NOTE, "itemSchema")),
        {"json_lines"},
    ),
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    documents = {name: document for name, (document, _) in FEATURES.items()}
    documents |= {"plain": PLAIN, "schema": {"$defs": {"Note": NOTE}}}
    parent = tmp_path_factory.mktemp("support")
    return {name: generate(parent, each).folder for name, each in documents.items()}


def support_of(folder):
    return {file.stem for file in (folder / "_support").glob("*.py")}


@pytest.mark.parametrize("feature", FEATURES)
def test_a_feature_brings_its_own_modules(folders, feature):
    _, modules = FEATURES[feature]
    assert support_of(folders[feature]) - support_of(folders["plain"]) == modules


def test_models_need_nothing_of_http(folders):
    assert support_of(folders["schema"]) == {"__init__", "building", "rules", "wire"}
    assert not (folders["schema"] / "_checks.py").exists()


def test_every_support_module_is_imported(folders):
    for folder in folders.values():
        imported = {"__init__"}
        for file in folder.rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.ImportFrom) and node.level:
                    imported.update((node.module or "").split("."))
                    imported.update(each.name for each in node.names)
        assert support_of(folder) <= imported


def test_each_package_is_complete(folders):
    assert_clean(*folders.values())


def test_regenerating_removes_the_modules_of_a_feature_that_is_gone(folders, tmp_path):
    out = generate(tmp_path, FEATURES["multipart"][0]).folder
    result = uhpkit("generate", "--spec", save(tmp_path, PLAIN), "--out", out)
    assert result.exit_code == 0
    assert support_of(out) == support_of(folders["plain"])
