"""Reads from a response what its session is waiting for."""

from uhpkit_api import models

_WORKSPACE_STATES = ("kept", "checkpoint", "lost")


def question_of(response: models.Response) -> models.InputRequestItem | None:
    """The question with which a task ended, if it asked one. Reply with `answer_to`."""
    if response.status != "incomplete":
        return None
    items = reversed(response.output)
    return next((i for i in items if isinstance(i, models.InputRequestItem)), None)


def interruption_of(response: models.Response) -> models.InterruptedDetail | None:
    """What is left of a task, if its server cut it off. Go on with `resume_from`.

    `effects_may_repeat` is true unless the server said otherwise (GAP-45).
    """
    # A later version is to move these facts to `incomplete_details` (RESUME-12).
    places = (
        response.error.detail if response.error else None,
        dict(response.incomplete_details or ()),
    )
    for facts in places:
        if facts and facts.get("reason") == "interrupted":
            workspace = facts.get("workspace")
            return models.InterruptedDetail(
                workspace=workspace if workspace in _WORKSPACE_STATES else None,
                effects_may_repeat=facts.get("effects_may_repeat") is not False,
            )
    return None
