"""Gives each operation its Python methods: their names, arguments and hints."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from uhpkit_gen import ir
from uhpkit_gen.ir.identifiers import NameScope, snake_case
from uhpkit_gen.python import hints, inputs, names
from uhpkit_gen.python.constraints import RuleCompiler


@dataclass(frozen=True)
class PythonParameter:
    """A parameter, with the name of its argument and of the rule that checks it."""

    definition: ir.ParameterDef
    argument: str
    rule: str | None

    @property
    def options(self) -> Mapping[str, str]:
        """The source of what else the support modules must know of it."""
        return inputs.parameter_options(self.definition)


@dataclass(frozen=True)
class Argument:
    """One argument in a method's signature."""

    name: str
    hint: str
    positional: bool
    default: str | None = None


@dataclass(frozen=True)
class ClientMethod:
    """One of the methods by which a client calls an operation."""

    name: str
    kind: hints.ResultKind
    hint: str
    must_send: bool
    """Whether it returns a context manager, yet a caller may want only its effect."""


@dataclass(frozen=True)
class PythonOperation:
    """An operation, with all that the templates print for it."""

    definition: ir.OperationDef
    name: str
    constant: str
    parameters: Sequence[PythonParameter]
    form_fields: Sequence[PythonParameter]
    """The fields of a URL-encoded body."""
    text_rule: str | None
    """The name of the rule for a body that is a text with constraints."""
    server_arguments: Sequence[Argument]
    server_hint: str
    client_arguments: Sequence[Argument]
    client_methods: Sequence[ClientMethod]
    result_hint: str
    refusal: str | None
    """The name of the error class for the definition's refusal."""


class OperationBuilder:
    """Builds the operations of one package, whose methods must all have different names."""

    def __init__(
        self,
        rules: RuleCompiler,
        error_classes: Mapping[str, str],
        operation_names: Collection[str],
    ) -> None:
        self._rules = rules
        self._error_classes = error_classes
        self._scope = NameScope(names.RESERVED_FOR_METHODS)
        self._operation_names = set(operation_names)
        # A method named `bytes` hides the type from the hints that come after it.
        self._bytes_hint = "Bytes" if "bytes" in operation_names else "bytes"

    def build(self, operation: ir.OperationDef) -> PythonOperation:
        """Name an operation's methods, and write their signatures."""
        name = self._scope.claim(operation.name)
        results = hints.result_hints(operation.replies, self._bytes_hint)
        methods: list[ClientMethod] = []
        for kind, hint in results.items():
            own_name = (
                self._name_further_method(operation, name, kind) if methods else name
            )
            must_send = kind == "download" and operation.method not in ("GET", "HEAD")
            methods.append(ClientMethod(own_name, kind, hint, must_send))
        scope = NameScope(names.RESERVED_FOR_ARGUMENTS)
        parameters = [self._parameter(each, scope) for each in operation.parameters]
        # A client sets the stream flag itself, according to the method called. Only one
        # that the document declares to be that is no argument.
        stream_flag = operation.node.get("x-uhp-stream-flag")
        from_caller = [p for p in parameters if p.definition.name != stream_flag]
        body = operation.body or ir.BodyDef()
        fields = body.form.fields if body.form else ()
        text_rule = None
        if body.text:
            text_rule = self._rules.define(
                f"{name} body", body.text.document, body.text.value
            )
        return PythonOperation(
            definition=operation,
            name=name,
            constant=name.upper(),
            parameters=parameters,
            form_fields=[PythonParameter(each, each.name, None) for each in fields],
            text_rule=text_rule,
            server_arguments=_arguments(parameters, operation.body, with_defaults=True),
            server_hint=hints.server_hint(operation.replies),
            client_arguments=_arguments(
                from_caller, operation.body, with_defaults=False
            ),
            client_methods=methods,
            result_hint=results.get("call", "None"),
            refusal=self._error_classes.get(operation.refusal or ""),
        )

    def _name_further_method(
        self, operation: ir.OperationDef, name: str, kind: hints.ResultKind
    ) -> str:
        """Name a method such as `create_stream`, which yields to an operation of that name."""
        usual = f"{name}_{kind}"
        if usual not in self._operation_names:
            return self._scope.claim(usual)
        # No operation's own name ends so, unless it is a reserved word.
        given = self._scope.claim(f"{usual}_")
        (operation.node / "operationId").warn(
            f"another operation has the Python name {usual!r}, so this one's "
            f"{kind} method is named {given!r}"
        )
        return given

    def _parameter(
        self, parameter: ir.ParameterDef, scope: NameScope
    ) -> PythonParameter:
        name, document = parameter.name, parameter.node.document
        fallback = "file" if parameter.value.has_files else "value"
        rule = self._rules.define(f"{name} parameter", document, parameter.schema)
        return PythonParameter(parameter, scope.claim(snake_case(name, fallback)), rule)


def _arguments(
    parameters: Sequence[PythonParameter],
    body: ir.BodyDef | None,
    *,
    with_defaults: bool,
) -> list[Argument]:
    """A method's arguments, with the positional ones first.

    A client sends nothing for an omitted argument, so only a server has the defaults.
    """
    arguments = []
    for each in parameters:
        parameter = each.definition
        hint = inputs.parameter_hint(parameter)
        argument = Argument(each.argument, hint, parameter.location == "path")
        default = parameter.default if with_defaults else None
        # A server always passes a default, so one that is no constant need not be shown.
        is_shown = default is None or not (
            parameter.type or isinstance(default, list | dict)
        )
        if is_shown and not parameter.required:
            argument = _optional(argument, default)
        arguments.append(argument)
    if body:
        argument = Argument("body", inputs.body_hint(body), positional=True)
        arguments.append(argument if body.required else _optional(argument, None))
    return sorted(arguments, key=lambda each: not each.positional)


def _optional(argument: Argument, default: object) -> Argument:
    hint = f"{argument.hint} | None" if default is None else argument.hint
    return replace(argument, hint=hint, default=repr(default))
