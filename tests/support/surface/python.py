"""The public modules' names, with their members and parameters."""

import ast
import dataclasses
import inspect
import pkgutil
import textwrap
import types
import typing
from importlib import import_module
from inspect import Parameter

from pydantic import BaseModel
from typing_extensions import is_typeddict

import uhpkit
import uhpkit_api

# Users are handed these, and do not call their constructors.
MADE_BY_US = {
    "App",
    "AsyncByteStream",
    "AsyncConversation",
    "AsyncStream",
    "ByteStream",
    "Conversation",
    "Process",
    "Stream",
}
SPECIAL_METHODS = {
    "__aenter__",
    "__aiter__",
    "__anext__",
    "__await__",
    "__bool__",
    "__call__",
    "__enter__",
    "__iter__",
    "__next__",
}


def public_modules(package):
    names = [each.name for each in pkgutil.iter_modules(package.__path__)]
    return [f"{package.__name__}.{name}" for name in names if is_public(name)]


def exports(module_name):
    """What a module offers, by name: its `__all__`, or else what it defines."""
    module = import_module(module_name)
    if hasattr(module, "__all__"):
        return {name: getattr(module, name) for name in module.__all__}
    return {
        name: value
        for name, value in vars(module).items()
        if is_public(name) and getattr(value, "__module__", None) == module_name
    }


def is_public(name):
    return name.isidentifier() and not name.startswith("_")


def is_ours(value):
    return getattr(value, "__module__", "").startswith("uhpkit")


def entries(package):
    """The entries of `uhpkit` or `uhpkit_api`."""
    generated, written = public_modules(uhpkit_api), ["uhpkit", *public_modules(uhpkit)]
    exported = {
        f"{module}.{name}": value
        for module in (*generated, *written)
        for name, value in exports(module).items()
    }
    # A value that is exported twice is described under its first name.
    names = {id(value): name for name, value in reversed(exported.items())}
    for name, value in exported.items():
        if not name.startswith(f"{package.__name__}."):
            continue
        if callable(value) and names[id(value)] != name:
            yield f"{name}: the same as {names[id(value)]}"
        else:
            yield from (name + line for line in _describe(value, names))


def _describe(value, names):
    """Lines about a value, each of which is to follow the value's name."""
    if inspect.isclass(value):
        yield from _describe_class(value, names)
    elif inspect.isfunction(value):
        yield from _describe_function("function", value)
    elif isinstance(value, str):
        yield f": {value!r}"
    elif isinstance(value, types.UnionType):
        yield from (f": includes {each.__name__}" for each in typing.get_args(value))
    else:
        yield ": defined"


def _describe_class(cls, names):
    yield ": class"
    if is_typeddict(cls):
        yield from (f"[{key}]: required" for key in cls.__required_keys__)
        yield from (f"[{key}]: optional" for key in cls.__optional_keys__)
        return
    own = set(_describe_members(cls))
    for base in cls.__mro__[1:]:
        if id(base) in names:
            yield f": subclass of {names[id(base)]}"
            own -= set(_describe_members(base))
        elif _is_promised_base(base):
            yield f": subclass of {base.__name__}"
    yield from own


def _is_promised_base(base):
    ignored = (object, BaseException, BaseModel, typing.Generic, typing.Protocol)
    is_abstract = base.__module__ in ("abc", "collections.abc", "contextlib")
    return not (is_ours(base) or is_abstract or base in ignored)


def _describe_members(cls):
    members = {}
    for owner in filter(is_ours, reversed(cls.__mro__)):
        members |= dict.fromkeys(_instance_attributes(owner)) | vars(owner)
    if issubclass(cls, BaseModel):
        for name, field in cls.model_fields.items():
            members.pop(name, None)
            yield f".{name}: {_describe_field(field)}"
        members = {k: v for k, v in members.items() if not hasattr(BaseModel, k)}
    elif cls.__name__ not in MADE_BY_US and _has_constructor(cls):
        constructor = cls.__new__ if issubclass(cls, tuple) else cls.__init__
        yield from _describe_function("constructor", constructor, is_bound=True)

    for name, member in members.items():
        if is_public(name) or name in SPECIAL_METHODS:
            yield from (f".{name}{line}" for line in _describe_member(cls, member))


def _has_constructor(cls):
    return issubclass(cls, tuple) or is_ours(cls.__init__)


def _describe_field(field):
    alias = f" for the key {field.alias!r}" if field.alias else ""
    if field.is_required():
        return f"field{alias}, required"
    return f"field{alias}, default {field.get_default(call_default_factory=True)!r}"


def _describe_member(cls, member):
    if isinstance(member, classmethod):
        return _describe_function("class method", member.__func__, is_bound=True)
    if isinstance(member, staticmethod):
        return _describe_function("class method", member.__func__)
    if inspect.isfunction(member):
        return _describe_function("method", member, is_bound=True)
    if issubclass(cls, Exception) and isinstance(member, str | int):
        return [": attribute", f": defaults to {member!r}"]
    # A reader cannot tell a property from a field, so either may replace the other.
    return [": attribute"]


def _instance_attributes(cls):
    """The names that a class annotates, or that its methods assign on `self`."""
    yield from inspect.get_annotations(cls)
    for function in filter(inspect.isfunction, vars(cls).values()):
        if function.__name__ == "__init__" and not dataclasses.is_dataclass(cls):
            source = textwrap.dedent(_source_of(function))
            for node in ast.walk(ast.parse(source)):
                match node:
                    case ast.Attribute(ast.Name("self"), name, ast.Store()):
                        yield name


def _source_of(function):
    return inspect.getsource(function) if is_ours(function) else ""


def _describe_function(kind, function, *, is_bound=False):
    """Required parameters share a line, so that adding one changes a recorded entry."""
    parameters = list(inspect.signature(function).parameters.values())
    if is_bound:
        del parameters[0]
    required = []
    for position, parameter in enumerate(parameters, 1):
        if parameter.kind is Parameter.VAR_POSITIONAL:
            yield "(*): takes more arguments"
        elif parameter.kind is Parameter.VAR_KEYWORD:
            yield "(**): takes more keywords"
            if typing.get_origin(parameter.annotation) is typing.Unpack:
                (keywords,) = typing.get_args(parameter.annotation)
                yield f"(**): takes the keys of {keywords.__name__}"
        elif parameter.default is Parameter.empty:
            required.append(_spell(parameter))
        elif is_public(parameter.name):
            is_named = parameter.kind is Parameter.KEYWORD_ONLY
            place = "keyword" if is_named else f"argument {position}"
            yield f"({parameter.name}): {place}, default {_show(parameter.default)}"
    positional = [each for each in required if not each.endswith("=")]
    keywords = sorted(each for each in required if each.endswith("="))
    if inspect.iscoroutinefunction(function):
        kind = f"async {kind}"
    yield f": {kind}({', '.join(positional + keywords)})"


def _spell(parameter):
    suffixes = {Parameter.KEYWORD_ONLY: "=", Parameter.POSITIONAL_ONLY: "/"}
    return parameter.name + suffixes.get(parameter.kind, "")


def _show(default):
    """A sentinel or a factory has no value that a program could see."""
    return "of its own" if repr(default).startswith("<") else repr(default)
