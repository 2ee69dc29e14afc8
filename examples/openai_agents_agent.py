"""An Agents SDK agent. Run `uhpkit serve examples.openai_agents_agent:harness`."""

from agents import Agent, RunConfig, RunContextWrapper, function_tool

import uhpkit


@function_tool
async def count_words(run: RunContextWrapper[uhpkit.Task], file_name: str) -> str:
    """Count the words in a file that the user attached."""
    done = await run.context.run(["wc", "-w", "--", file_name])
    return done.stdout or done.stderr


agent = Agent[uhpkit.Task](
    name="Counter", model="gpt-5.2", instructions="Be brief.", tools=[count_words]
)

harness = uhpkit.openai_agents_harness(
    agent, run_config=RunConfig(tracing_disabled=True)
)
