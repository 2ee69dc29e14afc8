"""Finding an agent, and configuring the known ones. The stand-in plays each of them."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import uhpkit
from tests.support import ROOT
from tests.support.acp import (
    acts,
    as_every_preset,
    given,
    install_as_presets,
    on_harness,
    served,
    session_folder,
    with_notices,
)
from tests.support.tide_plugin import PLUGIN
from uhpkit._agents.acp.presets import PRESETS
from uhpkit_api.errors import ArgumentError


@pytest.fixture
def installed(tmp_path, monkeypatch):
    install_as_presets(tmp_path / "programs", monkeypatch, "resume")


@pytest.mark.parametrize("name", PRESETS)
def test_a_missing_agent_says_how_to_install_it(name, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(
        ArgumentError, match=f"not found.*npm install -g .*{name}.*@\\d"
    ):
        uhpkit.acp_harness(name)


def test_all_that_we_tell_users_to_install_is_the_tested_version():
    tested = {preset.package for preset in PRESETS.values()}
    names = "|".join(re.escape(each.rpartition("@")[0]) for each in tested)
    files = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("deploy/*")]
    files += ROOT.glob("templates/**/*.jinja")
    named = {
        (file.name, package)
        for file in filter(Path.is_file, files)
        for package in re.findall(
            rf"(?<![=/])(?:{names})(?:@[\d.]*\d)?", file.read_text()
        )
    }
    assert {each for each in named if each[1] not in tested} == set()
    assert {package for file, package in named if file == "agents.md"} == tested


def test_only_calling_it_needs_the_extra():
    code = (
        "import sys; sys.modules['acp'] = None; from uhpkit import *; acp_harness('sh')"
    )
    command = [sys.executable, "-c", code]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "ArgumentError: ACP agents need uhpkit's extra `acp`" in finished.stderr


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_passes_on_only_listed_variables(
    name, installed, tmp_path, monkeypatch
):
    for vendor in ("OPENAI", "ANTHROPIC", "GEMINI"):
        monkeypatch.setenv(f"{vendor}_API_KEY", "the-servers-own")
    base = uhpkit.acp_harness(name, env=["OWN=1"])
    with served(tmp_path, base, sandbox_env=["NO_BROWSER=shared"]) as wire:
        env = given(wire.run("Hi"))["env"]
    assert (env["OWN"], env["NO_BROWSER"]) == ("1", "shared")
    assert not [each for each in env if each.endswith("API_KEY")]


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("codex", ".codex"),
        ("claude", ".claude"),
        ("gemini", ".gemini"),
        ("opencode", ".uhp"),
    ],
)
def test_no_link_in_the_home_is_followed(name, folder, installed, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    with served(tmp_path, uhpkit.acp_harness(name)) as wire:
        metadata = on_harness(wire, name, plugins=[PLUGIN])
        links = [("link", each, str(outside)) for each in (folder, ".uhp")]
        first = wire.run(acts(*links), metadata=metadata)
        second = wire.run("Hi", previous_response_id=first["id"])
    assert (first["status"], second["status"]) == ("completed", "completed")
    assert list(outside.iterdir()) == []
    home = session_folder(tmp_path, second) / "home"
    assert (home / folder / "skills" / "knots" / "SKILL.md").is_file()


def test_text_stays_text_in_the_configuration_of_codex(installed, tmp_path):
    odd = 'a"\n[b]\\ \x7f \N{WATER WAVE}'
    variables = [f"OPENAI_BASE_URL={odd}", "OPENAI_API_KEY=dummy-key"]
    base = uhpkit.acp_harness("codex", models=[odd])
    with served(tmp_path, base, sandbox_env=variables) as wire:
        home = session_folder(tmp_path, wire.run("Hi")) / "home"
    text = (home / ".codex" / "config.toml").read_text()
    config = tomllib.loads(text)
    provider = config["model_providers"][config["model_provider"]]
    assert config["model"] == provider["base_url"] == odd
    assert provider["env_key"] == "OPENAI_API_KEY" and "dummy-key" not in text


def test_a_tools_name_cannot_make_opencode_read_a_file(installed, tmp_path):
    with served(tmp_path, uhpkit.acp_harness("opencode")) as wire:
        metadata = on_harness(wire, "opencode", disabled_tools=["bash", "{file:x}"])
        folder = (
            session_folder(tmp_path, wire.run("Hi", metadata=metadata)) / "home/.uhp"
        )
    text = (folder / "opencode.json").read_text()
    assert json.loads(text)["permission"]["bash"] == "deny" and "{file:" not in text
    assert "{file:x}" in (folder / "instructions.md").read_text()


@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_a_header_that_the_agent_would_expand_is_reported(name, installed, tmp_path):
    server = {"name": "pier", "url": "https://a.invalid", "headers": {"x": "${HOME}"}}
    with served(tmp_path, uhpkit.acp_harness(name)) as wire:
        metadata = on_harness(wire, name, mcp_servers=[server])
        response, notices = with_notices(wire, "Hi", metadata=metadata)
    assert given(response)["mcpServers"] == []
    assert "as a variable" in notices["uhpkit_mcp_server_left_out"]


def test_claude_asks_about_every_call_even_in_a_session_that_began_otherwise(tmp_path):
    with as_every_preset(tmp_path, "resume", "auto") as run:
        second = run("claude", previous_response_id=run("claude")["id"])
    assert given(second)["modeId"] == "default"
    settings = session_folder(tmp_path, second) / "home/.claude/settings.json"
    permissions = json.loads(settings.read_text())["permissions"]
    assert permissions == {"defaultMode": "default", "ask": ["*"]}


def test_opencode_makes_no_title_and_under_max_step_no_subagent(tmp_path):
    def config(response):
        home = session_folder(tmp_path, response) / "home"
        return json.loads((home / ".uhp/opencode.json").read_text())

    with as_every_preset(tmp_path) as run:
        free, bounded = config(run("opencode")), config(run("opencode", max_step=3))
    assert free["agent"]["title"] == {"disable": True}
    assert "task" not in free["permission"] and bounded["permission"]["task"] == "deny"
