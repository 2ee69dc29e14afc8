"""What a shell finds, as the agent of a published harness in the sandbox."""

import uhpkit
from tests.support.published import SECRETS, SETTINGS, write_settings
from tests.support.wire import text_of

KEY = "a-key-of-at-least-thirty-two-characters"


def test_it_has_its_skills_each_turn_but_no_key_or_settings(
    start, tmp_path, monkeypatch
):
    monkeypatch.setenv("TICKETS_BEARER", SECRETS["auth"])
    monkeypatch.setenv("UHPKIT_ENCRYPTION_KEYS", KEY)
    config = write_settings(tmp_path / "operator", SETTINGS.split("\n\n")[0])
    shell = uhpkit.command_harness("sh", name="agent")
    wire = start(shell, sandbox=True, config=config, default_harness="company")
    script = f"(env; cat {config} ../plugins/crm/mcp.json ../skills/*/words.txt) | rev"
    previous = {}
    for _ in range(2):
        response = wire.run(script, **previous)
        found = text_of(response)[::-1]
        assert "word word" in found and "CRM_PASSWORD" in found and "PATH=" in found
        assert KEY not in found and "[harnesses" not in found
        assert not any(secret in found for secret in SECRETS.values())
        previous = {"previous_response_id": response["id"]}
