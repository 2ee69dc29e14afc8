"""A pydantic-ai agent. Run `uhpkit serve examples.pydantic_ai_agent:harness`."""

from pydantic_ai import Agent, RunContext

import uhpkit

agent = Agent("openai:gpt-5.2", deps_type=uhpkit.Task, instructions="Be brief.")


@agent.tool
async def count_words(context: RunContext[uhpkit.Task], file_name: str) -> str:
    """Count the words in a file that the user attached."""
    done = await context.deps.run(["wc", "-w", "--", file_name])
    return done.stdout or done.stderr


harness = uhpkit.pydantic_ai_harness(agent)
