"""Reads a plain message as the answer to a question. No I/O happens here.

OpenAI's clients know no `input_response`. Were their next message to void the question,
nobody could approve a tool through them, and a secret would join the conversation.
"""

from uhpkit_api import models, typed_dicts

_LATE_SECRET = (
    "(The question was no longer open, so the reply was dropped, as it may hold a "
    "secret. Ask again if you still need it.)"
)


class PlainReply:
    """A request whose input is one message of the user's, and perhaps instructions."""

    def __init__(self, body: models.CreateResponseRequest) -> None:
        self._body = body
        self._instructions: list[models.InputItem] = []
        self._attachments: list[models.InputPart] = []
        self.text = ""
        """What the user wrote. It is empty if the request is of any other kind."""
        if body.previous_response_id and not body.branch:
            self._read(body.input)

    def _read(self, given: str | list[models.InputItem]) -> None:
        if isinstance(given, str):
            self.text = given
            return
        others = []
        for item in given:
            match item:
                case models.InputMessage(role="system" | "developer"):
                    self._instructions.append(item)
                case _:
                    others.append(item)
        match others:
            case [models.InputMessage(role="user", content=str(text))]:
                self.text = text
            case [models.InputMessage(role="user", content=list(parts))]:
                texts = [p.text for p in parts if isinstance(p, models.InputText)]
                self.text = "\n".join(texts)
                self._attachments = [
                    part for part in parts if not isinstance(part, models.InputText)
                ]

    def as_answer(
        self, question: typed_dicts.InputRequestItem
    ) -> models.CreateResponseRequest | None:
        """The request with its message as the answer, or None if that does not fit."""
        options = question.get("options")
        answer = _chosen(self.text, options) if options else self.text
        if not answer:
            return None
        item = models.InputResponse(input_request_id=question["id"], answer=answer)
        return self._with(item)

    def without_secret(self) -> models.CreateResponseRequest:
        """The request with a note to the agent in place of the user's text."""
        return self._with(None, models.InputText(text=_LATE_SECRET))

    def _with(
        self, answer: models.InputResponse | None, *parts: models.InputPart
    ) -> models.CreateResponseRequest:
        items = [*self._instructions, answer] if answer else [*self._instructions]
        content = [*parts, *self._attachments]
        if content:
            items.append(models.InputMessage(role="user", content=content))
        return self._body.model_copy(update={"input": items})


def _chosen(text: str, options: list[typed_dicts.InputOption]) -> str | None:
    """The id of the one option that a text names, by its id or its label."""
    text = text.strip()
    if any(option["id"] == text for option in options):
        return text
    matches = [
        option["id"]
        for option in options
        if text.casefold() in (option["id"].casefold(), option["label"].casefold())
    ]
    return matches[0] if len(matches) == 1 else None
