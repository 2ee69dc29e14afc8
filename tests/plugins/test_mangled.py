"""However a package is damaged, the loader answers and does not raise."""

import json
import random
from functools import partial

import pytest

from tests.support.packages import (
    FOLDER,
    KNOTS,
    components,
    fixtures,
    link,
    skill,
    write,
    write_tar,
    write_wire,
    write_zip,
)
from uhpkit import plugins

MORE = "license: &a MIT\nmetadata:\n  b: *a\n  c: |\n    d\nallowed-tools: Read\n"
FULL = fixtures("cases")["ok-full"]["files"] | {KNOTS: skill(more=MORE)}
PIECES = [
    *"{}[]:,\"'\\&*!|>%@`#?-\t\r\n\0\x1b\x85\u2028\ufeff潮🌊",
    *(
        "---\n",
        "...\n",
        "%YAML 9.9\n",
        "!!binary ",
        "!!set ",
        "!<a> ",
        "<<: ",
        "? ",
        "- ",
    ),
    *(": ", "&a ", "*a", '"\\ud800"', '"\\UFFFFFFFF"', "NaN", "9" * 5000, "[" * 200),
]
VALUES = [None, True, 0, 1.5, "", "\0", "./" + "a" * 5000, "http://[", "http://\u2100"]
VALUES += ["stdio", "sse", "${PLUGIN_ROOT}/\0", "a" * 300, [], [[]], {}, {"": {}}]
KEYS = ["", "type", "$schema", "extensions", "cwd", "url", "env", "headers", "command"]


def splice(chance, data):
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(data) + 1)
        piece = chance.choice([chance.choice(PIECES).encode()] * 4 + [b"", b"\xff"])
        data = data[:start] + piece + data[start + chance.choice([0, 0, 1, 12]) :]
    return data


def reshape(chance, value):
    if chance.random() < 0.04:
        return chance.choice(VALUES)
    if isinstance(value, list):
        return [reshape(chance, each) for each in value]
    if not isinstance(value, dict):
        return value
    return {
        chance.choice(KEYS) if chance.random() < 0.05 else key: reshape(chance, each)
        for key, each in value.items()
    }


def mangled(chance):
    files = FULL | {KNOTS: splice(chance, FULL[KNOTS].encode())}
    for path in ("plugin.json", "mcp.json"):
        if chance.random() < 0.3:
            files[path] = splice(chance, FULL[path].encode())
        elif chance.random() < 0.7:
            files[path] = json.dumps(reshape(chance, json.loads(FULL[path])), indent=1)
    if chance.random() < 0.2:
        targets = [".", "..", "../..", "gone", "mcp.json", "mcp.json/a", "SKILL.md"]
        path = chance.choice(["plugin.json", "mcp.json", KNOTS, "bin/gauge"])
        files[path] = chance.choice([FOLDER, *map(link, targets)])
    return files


@pytest.mark.parametrize("writer", [write, write_zip])
def test_damaged_files_give_a_consistent_answer(tmp_path, writer):
    chance, verdicts = random.Random(writer.__name__), set()
    for index in range(200):
        (folder := tmp_path / str(index)).mkdir()
        loaded = plugins.load(writer(folder, mangled(chance)))
        skipped = {each.skipped for each in loaded.diagnostics}
        assert loaded.loads == ("." not in skipped)
        assert not skipped & {each.path for each in loaded.skills}
        assert ("tides" in components(loaded)) == loaded.loads
        assert all(min(each.line, each.column) >= 1 for each in loaded.diagnostics)
        verdicts.add(loaded.loads)
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    "writer", [write_zip, write_tar, partial(write_tar, compression=""), write_wire]
)
def test_a_damaged_archive_loads_or_is_refused(tmp_path, writer):
    chance, refusals = random.Random(1), 0
    whole = (file := writer(tmp_path, FULL)).read_bytes()
    for _ in range(100):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 4)):
            data[chance.randrange(len(data))] = chance.randrange(256)
        file.write_bytes(data)
        try:
            assert plugins.load(file).path.startswith(str(file))
        except plugins.PluginError as error:
            assert str(file) in str(error)
            refusals += 1
    assert refusals
