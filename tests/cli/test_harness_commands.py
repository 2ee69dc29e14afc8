"""`uhpkit harnesses`, and `uhpkit plugin install` and `remove`."""

import json
import re

import pytest

from tests.support.commands import ESCAPE, as_json, complaint, mocked, printed
from tests.support.generating import uhpkit
from tests.support.scripted import script

pytestmark = pytest.mark.usefixtures("client")


def given_to(harness):
    return json.loads(printed("run", script(["describe"]), "--harness", harness))


def test_an_update_changes_only_what_it_names(url, monkeypatch, tmp_path):
    monkeypatch.setenv("TOKEN", "s3cret")
    servers = [{"name": "wiki", "url": f"{url}/wiki", "headers": {"X-Key": "k3y"}}]
    (file := tmp_path / "more.json").write_text(json.dumps({"mcp_servers": servers}))
    made = printed(
        *("harnesses", "create", "Keeper", "--base", "agent", "--from", file),
        *("--system-prompt", "-", "--max-step", 0, "--disable-tool", "a"),
        *("--mcp", f"docs={url}/docs?a=b", "--mcp-auth-env", "docs=TOKEN"),
        stdin="Be brief.",
    ).strip()
    before, given = as_json("harnesses", "show", made), given_to("Keeper")
    assert (before["systemPrompt"], before["maxStep"]) == ("Be brief.", 0)
    assert "s3cret" in str(given) and "k3y" in str(given)
    assert "s3cret" not in str(before) and "k3y" not in str(before)

    after = as_json("harnesses", "update", "Keeper", "--timeout", 30)
    assert after == before | {"timeoutSeconds": 30} and given_to("Keeper") == given

    after = as_json(
        *("harnesses", "update", made, "--name", "Kept", "--unset", "max-step"),
        *("--enable-tool", "a", "--disable-tool", "b", "--remove-mcp", "docs"),
    )
    assert (after.get("maxStep"), after["disabledTools"]) == (None, ["b"])
    assert [each["name"] for each in after["mcpServers"]] == ["wiki"]
    moved = uhpkit("harnesses", "update", "Kept", "--mcp", f"wiki={url}/elsewhere")
    assert "keeps no credentials" in moved.stderr and "k3y" not in str(given_to("Kept"))


def test_what_is_shown_as_json_can_be_copied(tmp_path):
    shown = as_json("harnesses", "create", "Original", "--system-prompt", "Hi.")
    (file := tmp_path / "harness.json").write_text(json.dumps(shown))
    copy = as_json("harnesses", "create", "Copy", "--from", file)
    assert (copy["name"], copy["systemPrompt"]) == ("Copy", "Hi.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "what to change"),
        (["--mcp", "docs"], "NAME=URL"),
        (["--remove-mcp", "none"], "no MCP server called 'none'"),
        (["--mcp-auth-env", "docs=NO_SUCH_VARIABLE"], "not set"),
        (["--model", "a", "--unset", "model"], "only one"),
        (["--from", __file__], "not JSON"),
        (["--environment", "project"], "does not offer environments"),
    ],
)
def test_a_wrong_update_changes_nothing(arguments, cause):
    before = as_json("harnesses", "create", "Unchanged")
    result = uhpkit("harnesses", "update", before["id"], *arguments)
    assert result.exit_code == 2 and cause in result.stderr
    assert as_json("harnesses", "show", before["id"]) == before


def test_an_ambiguous_name_lists_its_candidates_and_deletes_nothing():
    sole = as_json("harnesses", "create", "Sole")["id"]
    twins = [as_json("harnesses", "create", "Twin")["id"] for _ in range(2)]
    for command in ("harnesses delete Sole", "run hi --harness", "sessions --harness"):
        line = complaint(*command.split(), "Twin")
        assert all(each in line for each in twins)
    deleted = as_json("harnesses", "delete", "Sole", twins[0], sole)["data"]
    assert [each["id"] for each in deleted] == [sole, twins[0]]
    assert printed("harnesses", "delete", "Twin") == f"{twins[1]}: deleted\n"
    assert "no harness" in complaint("harnesses", "show", "Twin")


def test_options_may_come_before_the_command(url, monkeypatch):
    monkeypatch.delenv("UHP_BASE_URL")
    made = json.loads(printed("harnesses", "--base-url", url, "--json", "create", "X"))
    assert made["id"] in printed("harnesses", "--base-url", url)
    assert "create" in printed("harnesses", "--help")


def test_a_plugin_is_installed_and_removed(tmp_path):
    printed("harnesses", "create", "Host")
    for name in ("one", "two"):
        printed("plugin", "init", tmp_path / name)
    said = printed("plugin", "install", tmp_path / "one", "--harness", "Host")
    assert said == "one: installed (skill example)\n"
    assert list(given_to("Host")["skills"]) == ["example"]
    assert re.search(
        r"^plugin +one$", printed("harnesses", "show", "Host"), re.MULTILINE
    )
    assert "it has one" in complaint("plugin", "remove", "two", "--harness", "Host")
    assert printed("plugin", "remove", "one", "--harness", "Host") == "one: removed\n"
    assert not given_to("Host")["skills"]


def test_a_servers_text_is_escaped(monkeypatch):
    harness = {"id": "chrn_1", "name": ESCAPE, "base": ESCAPE, "systemPrompt": ESCAPE}
    with mocked(monkeypatch, harness_management=True) as mock:
        mock.answers["/v1/harnesses/chrn_1"] = harness
        for command in ("show chrn_1", "show chrn_1 --json"):
            shown = printed("harnesses", *command.split())
            assert "]0;title" in shown and shown.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("command", "capability"),
    [
        ("harnesses create a", "harness_management"),
        ("harnesses update a --name b", "harness_management"),
        ("harnesses delete a", "harness_management"),
        ("plugin install . --harness a", "plugins"),
        ("plugin remove a --harness b", "plugins"),
        ("env", "environments"),
        ("env logs a", "environments"),
        ("sessions files a", "files_output"),
        ("sessions share a", "session_sharing"),
        ("sessions unshare a", "session_sharing"),
        ("sessions show hsess1", "session_listing"),
        ("sessions follow hsess1", "session_listing"),
        ("sessions cancel hsess1", "cancellation"),
        ("chat", "sessions"),
    ],
)
def test_a_lacking_capability_is_named(monkeypatch, command, capability):
    with mocked(monkeypatch):
        line = complaint(*command.split())
    assert line == f"error: the server does not offer {capability}"
