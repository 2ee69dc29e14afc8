"""Holds conversations through one of Python's stock clients, with its default settings.

Standard input is a JSON list of conversations. The output has what each turn gave.
"""

import asyncio
import json
import sys


class OpenAI:
    def __init__(self, url, key, model, is_chained):
        import openai

        self.responses = openai.AsyncOpenAI(base_url=url, api_key=key).responses
        self.options = {"model": model, "input": []}
        self.is_chained = is_chained

    async def turn(self, prompt, is_streamed):
        self.options["input"].append({"role": "user", "content": prompt})
        if is_streamed:
            async with self.responses.stream(**self.options) as stream:
                response = await stream.get_final_response()
        else:
            response = await self.responses.create(**self.options)
        if response.error:
            raise RuntimeError(response.error.message)
        if self.is_chained:
            self.options |= {"input": [], "previous_response_id": response.id}
        else:
            self.options["input"] += response.output
        return response.output_text, response.model_dump_json(warnings=False)


class OpenAIAgents:
    def __init__(self, url, key, model, is_chained):
        import agents
        import openai

        agents.set_tracing_disabled(True)
        client = openai.AsyncOpenAI(base_url=url, api_key=key)
        self.runner = agents.Runner
        self.agent = agents.Agent(
            name="caller", model=agents.OpenAIResponsesModel(model, client)
        )
        self.items, self.previous, self.is_chained = [], None, is_chained

    async def turn(self, prompt, is_streamed):
        arguments = self.agent, [*self.items, {"role": "user", "content": prompt}]
        if is_streamed:
            result = self.runner.run_streamed(
                *arguments, previous_response_id=self.previous
            )
            async for _ in result.stream_events():
                pass
        else:
            result = await self.runner.run(
                *arguments, previous_response_id=self.previous
            )
        if self.is_chained:
            self.previous = result.last_response_id
        else:
            self.items = result.to_input_list()
        return result.final_output, json.dumps(result.to_input_list())


class LangChain:
    def __init__(self, url, key, model, is_chained):
        from langchain_openai import ChatOpenAI

        self.chat = ChatOpenAI(
            base_url=url,
            api_key=key,
            model=model,
            use_responses_api=True,
            use_previous_response_id=is_chained,
        )
        self.messages = []

    async def turn(self, prompt, is_streamed):
        self.messages.append(("user", prompt))
        if is_streamed:
            first, *rest = [chunk async for chunk in self.chat.astream(self.messages)]
            answer = sum(rest, first)
        else:
            answer = await self.chat.ainvoke(self.messages)
        assert not answer.tool_calls
        self.messages.append(answer)
        return str(answer.text), json.dumps(answer.content_blocks)


class PydanticAI:
    def __init__(self, url, key, model, is_chained):
        from pydantic_ai import Agent
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        provider = OpenAIProvider(base_url=url, api_key=key)
        settings = {"openai_include_raw_annotations": True}
        if is_chained:
            settings["openai_previous_response_id"] = "auto"
        self.agent = Agent(
            OpenAIResponsesModel(model, provider=provider), model_settings=settings
        )
        self.messages = []

    async def turn(self, prompt, is_streamed):
        if is_streamed:
            running = self.agent.run_stream(prompt, message_history=self.messages)
            async with running as result:
                text = await result.get_output()
        else:
            result = await self.agent.run(prompt, message_history=self.messages)
            text = result.output
        self.messages = result.all_messages()
        return text, result.new_messages_json().decode()


CLIENTS = {
    "openai-python": OpenAI,
    "openai-agents": OpenAIAgents,
    "langchain": LangChain,
    "pydantic-ai": PydanticAI,
}


async def converse(client, model, prompts, is_streamed, is_chained):
    conversation = client(*sys.argv[2:], model, is_chained)
    turns = []
    for prompt in prompts:
        try:
            text, kept = await conversation.turn(prompt, is_streamed)
            turns.append({"text": text, "kept": kept})
        except Exception as error:  # noqa: BLE001
            turns.append({"error": repr(error)})
    return turns


async def main():
    client = CLIENTS[sys.argv[1]]
    print(json.dumps([await converse(client, **each) for each in json.load(sys.stdin)]))


if __name__ == "__main__":
    asyncio.run(main())
