"""A question in its three forms: as a harness asks it, as an item, and in words."""

import math
import time

from uhpkit._harness_api.task import ANSWER_VARIABLE, Answer
from uhpkit._harness_api.updates import Ask
from uhpkit._util.json import encodable
from uhpkit_api import typed_dicts


def as_item(question: Ask, item_id: str) -> typed_dicts.InputRequestItem:
    """Return the output item that puts a question (INPUT-2)."""
    item = typed_dicts.InputRequestItem(
        id=item_id,
        type="input_request",
        kind=question.kind,
        prompt=encodable(question.prompt),
    )
    if question.options:
        item["options"] = [
            typed_dicts.InputOption(id=encodable(option), label=encodable(label))
            for option, label in question.options.items()
        ]
    if question.expires_in:
        item["expires_at"] = math.ceil(time.time() + question.expires_in)
    item["status"] = "completed"
    return item


def of_item(item: typed_dicts.InputRequestItem) -> Ask:
    """Return the question that an item puts."""
    options = {each["id"]: each["label"] for each in item.get("options", ())}
    return Ask(item["prompt"], kind=item["kind"], options=options or None)


def as_message(question: Ask) -> str:
    """Return a question for the clients that show only messages (INPUT-4)."""
    options = (question.options or {}).items()
    return "\n".join([question.prompt, *(f"- {_option(*each)}" for each in options)])


def as_prompt(answer: Answer) -> str:
    """Return what an agent is told of an answer (INPUT-9), which is never a secret itself."""
    question = answer.question
    if answer.secret:
        reply = (
            "My answer is a secret. The programs that you run in this turn have it in the "
            f"environment variable {ANSWER_VARIABLE}. Never print it or save it."
        )
    elif question.options:
        reply = f"My answer: {_option(answer.value, question.options[answer.value])}"
    else:
        reply = f"My answer: {answer.value}"
    return f"You asked: {question.prompt}\n{reply}"


def _option(option_id: str, label: str) -> str:
    return label if label.lower() == option_id.lower() else f"{label} ({option_id})"
