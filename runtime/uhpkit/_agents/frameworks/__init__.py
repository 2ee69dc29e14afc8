"""Agents that are written with a Python framework, as harnesses.

A framework is imported only when its harness is made, as each needs an extra.
"""

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

from uhpkit._agents.frameworks.reporting import as_harness
from uhpkit._harness_api.base import Base
from uhpkit._harness_api.task import Task
from uhpkit_api.errors import ArgumentError

if TYPE_CHECKING:
    import agents
    from pydantic_ai import UsageLimits
    from pydantic_ai.agent import AbstractAgent
    from pydantic_ai.models import Model

T = TypeVar("T")


def pydantic_ai_harness(
    agent: "AbstractAgent[T, Any]",
    *,
    name: str = "pydantic-ai",
    label: str | None = None,
    models: "Mapping[str, Model | str] | None" = None,
    deps: Callable[[Task], T] | None = None,
    usage_limits: "UsageLimits | None" = None,
) -> Base:
    """Make a harness of a pydantic-ai agent.

    `models` has the models that callers may choose, by name, in place of the agent's
    own. The agent's dependencies are the `Task`, or what `deps` makes of it.
    """
    _require("pydantic-ai", "pydantic_ai", "mcp")
    from uhpkit._agents.frameworks.pydantic_ai import PydanticAiAdapter

    adapter = PydanticAiAdapter(agent, models or {}, deps, usage_limits)
    harness = as_harness(adapter.run)
    return Base(harness, name=name, label=label, models=adapter.model_names, asks=False)


def openai_agents_harness(
    agent: "agents.Agent[T]",
    *,
    name: str = "openai-agents",
    label: str | None = None,
    models: "Mapping[str, agents.Model | str] | None" = None,
    context: Callable[[Task], T] | None = None,
    max_turns: int | None = None,
    run_config: "agents.RunConfig | None" = None,
) -> Base:
    """Make a harness of an agent of the OpenAI Agents SDK.

    `models` has the models that callers may choose, by name, in place of the agent's
    own. The run's context is the `Task`, or what `context` makes of it.
    """
    _require("openai-agents", "agents", "mcp")
    from uhpkit._agents.frameworks.openai_agents import OpenAIAgentsAdapter

    adapter = OpenAIAgentsAdapter(agent, models or {}, context, max_turns, run_config)
    harness = as_harness(adapter.run)
    return Base(harness, name=name, label=label, models=adapter.model_names, asks=False)


def _require(extra: str, *modules: str) -> None:
    for module in modules:
        if not find_spec(module):
            raise ArgumentError(
                f"the module {module} is missing; install uhpkit's extra `{extra}`"
            )
