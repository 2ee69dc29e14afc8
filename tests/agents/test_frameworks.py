"""What the frameworks' harnesses do before any agent runs. tests/system has the rest."""

import sys

import pytest

import uhpkit
from uhpkit._agents.frameworks.history import MessageHistory


@pytest.mark.parametrize(
    ("make", "module", "extra"),
    [
        (uhpkit.pydantic_ai_harness, "pydantic_ai", "pydantic-ai"),
        (uhpkit.openai_agents_harness, "agents", "openai-agents"),
    ],
)
def test_a_missing_framework_names_its_extra(make, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(uhpkit.ArgumentError, match=f"extra `{extra}`"):
        make(object())


def test_a_long_sessions_state_keeps_only_its_newest_turns(tmp_path):
    turns = [uhpkit.Turn(prompt="", output_text="", id=name) for name in "abc"]
    saved = {"some-framework": dict.fromkeys("abc", "x" * 3_000_000)}
    task = uhpkit.Task("", tmp_path, history=turns, state=saved, id="d")
    state = MessageHistory(task, "some-framework").with_this_turn("[]")
    assert list(state.value["some-framework"]) == ["b", "c", "d"]
