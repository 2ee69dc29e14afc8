"""Makes the same agent in each framework, over each of OpenAI's two APIs."""

import inspect

import agents
import openai
import pydantic_ai
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

import uhpkit

KEY = "dummy-model-key"
OWN_INSTRUCTIONS = "Speak like a sailor."


class PydanticAi:
    default_model_calls = 50

    def __init__(self, url, api):
        self.api = api
        self._provider = OpenAIProvider(base_url=url, api_key=KEY)

    def model(self, name="gpt-5.2"):
        kind = OpenAIChatModel if self.api == "chat" else OpenAIResponsesModel
        return kind(name, provider=self._provider)

    def harness(self, *tools, agent_options=(), **options):
        agent = pydantic_ai.Agent(
            self.model(),
            system_prompt=OWN_INSTRUCTIONS,
            tools=tools,
            **dict(agent_options),
        )
        return uhpkit.pydantic_ai_harness(agent, **options)

    def limit(self, model_calls):
        return {"usage_limits": pydantic_ai.UsageLimits(request_limit=model_calls)}

    def needing_approval(self, function):
        tool = pydantic_ai.Tool(function, requires_approval=True)
        output_type = [str, pydantic_ai.DeferredToolRequests]
        return self.harness(tool, agent_options={"output_type": output_type})

    def tool_failure(self, message):
        return pydantic_ai.ToolFailed(message)


class OpenAiAgents:
    default_model_calls = 10

    def __init__(self, url, api):
        self.api = api
        self._client = openai.AsyncOpenAI(base_url=url, api_key=KEY)

    def model(self, name="gpt-5.2"):
        if self.api == "chat":
            return agents.OpenAIChatCompletionsModel(name, self._client)
        return agents.OpenAIResponsesModel(name, self._client)

    def harness(self, *tools, agent_options=(), **options):
        agent = agents.Agent(
            name="Sailor",
            model=self.model(),
            instructions=OWN_INSTRUCTIONS,
            tools=[
                agents.function_tool(t) if inspect.isfunction(t) else t for t in tools
            ],
            **dict(agent_options),
        )
        return uhpkit.openai_agents_harness(agent, **options)

    def limit(self, model_calls):
        return {"max_turns": model_calls}

    def needing_approval(self, function):
        return self.harness(agents.function_tool(function, needs_approval=True))

    def tool_failure(self, message):
        return RuntimeError(message)
