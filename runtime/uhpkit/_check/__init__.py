'''Black-box checks of any UHP server, behind `uhpkit.check` and `uhpkit check`.

To add a check, write a function in the module of `chapters` that has its chapter's name:

    @chapter.check("TASK-4", blocking_task, official="T-03")
    async def model_named(server: ServerUnderTest, response: Json) -> str:
        """A response names the model that ran."""
        expect(response.get("model"), "the response names no model")
        return f"{response['model']} ran"

This declares `tasks.model-named`, which tests the rule TASK-4. It is given the result of
the scenario `blocking_task`, and returns the evidence for a pass. `--list` shows its
docstring. Then add a server that fails it to `tests/check/faults`.

A check is written with these modules:

    declarations   `Chapter.check` and `scenario`, and what their arguments mean
    assertions     `expect`, which fails a check, and `assume`, which skips it
    shapes         assertions about an object's fields
    responses      reading and judging a task's response
    client         requests to the server, and the removal of what they created
    fixtures       prompts, sample data, and the scenarios that chapters share

`runner` runs the checks after `preflight`, and returns a `report`, which `cli` formats.
'''
