"""Describes one operation: what it takes, what it gives, and its Python methods."""

from collections.abc import Mapping

from uhpkit_gen import ir, names
from uhpkit_gen.documents import Node
from uhpkit_gen.messages import Messages

_TRAITS = {
    "x-uhp-class": "conformance_class",
    "x-uhp-capability": "capability",
    "x-uhp-optional": "optional",
    "x-uhp-stream-flag": "stream_flag",
    "x-uhp-event-id": "event_id",
    "x-uhp-null-is-absent": "null_is_absent",
}
# The client's own members, and what the bodies of generated classes must still see.
_RESERVED = names.HINT_NAMES | {
    "close",
    "aclose",
    "models",
    "l",
    "i",
    "o",
    "api",
    "operations",
    "abstractmethod",
    "unimplemented",
}


class Operations:
    def __init__(
        self, messages: Messages, history: ir.History, errors: Mapping[str, str]
    ) -> None:
        self._messages = messages
        self._history = history
        self._errors = errors
        self._scope = names.Scope(_RESERVED)
        self._owners: dict[str, str] = {}

    def build(self, method: str, path: str, item: Node, node: Node) -> ir.Operation:
        for owner, key in ((node, "callbacks"), (node, "servers"), (item, "servers")):
            if owner.get(key):
                raise (owner / key).unsupported(f"an operation's own {key!r}")
        operation_id = node.get("operationId") or names.snake(f"{method} {path}")
        name = self._claim(names.snake(operation_id, "operation"), operation_id, node)
        prefix = names.class_name(operation_id)
        parameters, body = self._messages.request(item, node, path, prefix)
        replies = self._messages.replies(node, prefix)
        if (refusal := node.get("x-uhp-refusal")) and refusal not in self._errors:
            raise (node / "x-uhp-refusal").error("name a code that x-uhp-errors has")

        forms = _forms(replies)
        client_methods = tuple(
            ir.ClientMethod(
                self._claim(f"{name}_{kind}", operation_id, node) if index else name,
                kind,
                hint,
            )
            for index, (kind, hint) in enumerate(forms.items())
        )
        since = self._history.operations[method, path]
        traits = {trait: node.get(key) for key, trait in _TRAITS.items()} | {
            "public": _is_public(node),
            "since": since if since != self._history.versions[0] else None,
        }
        # A client sets the stream flag itself, according to the method called.
        chosen_by_caller = tuple(
            p for p in parameters if p.name != traits["stream_flag"]
        )
        texts = (node.get("summary"), node.get("description"))
        return ir.Operation(
            id=operation_id,
            name=name,
            constant=name.upper(),
            method=method,
            path=path,
            tag=next(iter(node.get("tags", ())), "Default"),
            doc="\n\n".join(filter(None, texts)),
            parameters=parameters,
            body=body,
            replies=replies,
            traits={trait: value for trait, value in traits.items() if value},
            server_arguments=_arguments(parameters, body, with_defaults=True),
            client_arguments=_arguments(chosen_by_caller, body, with_defaults=False),
            result_hint=forms.get("call", "None"),
            server_hint=_server_hint(forms),
            client_methods=client_methods,
            refusal=self._errors.get(refusal),
            is_discovery=bool(node.get("x-uhp-discovery")),
        )

    def _claim(self, name: str, operation_id: str, node: Node) -> str:
        if name in self._owners:
            raise (node / "operationId").error(
                f"operationId {operation_id!r} and {self._owners[name]!r} both need "
                f"the Python name {name!r}; rename one"
            )
        self._owners[name] = operation_id
        return self._scope.claim(name)


def _is_public(operation: Node) -> bool:
    root = operation.document.root
    security = operation / "security" if "security" in operation else root / "security"
    alternatives = security.elements()
    if not alternatives or any(not each.value for each in alternatives):
        return True
    schemes = root / "components" / "securitySchemes"
    for alternative in alternatives:
        for name, scopes in alternative.members():
            scheme = (schemes / name).followed()
            if scopes.value or str(scheme.get("scheme")).lower() != "bearer":
                raise scopes.unsupported("security other than a plain bearer token")
    return False


def _forms(replies: tuple[ir.Reply, ...]) -> dict[str, str]:
    """The hint for each way of taking the answer; the first gets the plain name."""
    results = [
        f"models.{reply.json}" if reply.json else "None"
        for reply in replies
        if reply.json or not (reply.events or reply.binary)
    ]
    distinct = sorted(dict.fromkeys(results), key=lambda hint: hint == "None")
    forms = {"call": " | ".join(distinct)} if results else {}
    for reply in replies:
        if reply.events:
            forms["stream"] = f"models.{reply.events}"
        if reply.binary:
            forms["download"] = "ByteStream"
    return forms


def _server_hint(forms: Mapping[str, str]) -> str:
    hints = ["Download"] if "download" in forms else []
    if "stream" in forms:
        hints.append(f"AsyncIterator[{forms['stream']} | RecordedEvents]")
        hints += ["RecordedJson"] if "call" in forms else []
    return " | ".join([*hints, *([forms["call"]] if "call" in forms else [])])


def _arguments(
    parameters: tuple[ir.Parameter, ...], body: ir.Body | None, *, with_defaults: bool
) -> tuple[ir.Argument, ...]:
    """A client sends nothing for an omitted argument; a server sees its default."""

    def argument(
        name: str, hint: str, required: bool, default: object, positional: bool
    ) -> ir.Argument:
        if required:
            return ir.Argument(name, hint, None, positional)
        if with_defaults and default is not None:
            return ir.Argument(name, hint, repr(default), positional)
        return ir.Argument(name, f"{hint} | None", "None", positional)

    found = [
        argument(p.argument, p.hint, p.required, p.default, p.location == "path")
        for p in parameters
    ]
    if body:
        hints = [f"models.{body.json}"] * bool(body.json) + ["Upload"] * body.binary
        found.append(argument("body", " | ".join(hints), body.required, None, True))
    return tuple(sorted(found, key=lambda each: not each.positional))
