"""What `uhpkit` exports is complete, well typed and cheap to import."""

import inspect
import subprocess
import sys
import typing
from functools import cached_property

import pytest

import uhpkit
from tests.support import ROOT
from tests.support.surface.python import MADE_BY_US, exports, is_ours, public_modules

PUBLIC = ("uhpkit", *public_modules(uhpkit))
GENERATED = ("uhpkit_api.client", "uhpkit_api.errors", "uhpkit_api.models")
# The server turns this into a refusal.
NEVER_ESCAPING = {"BundleError"}


def exported(*modules):
    return [value for module in modules for value in exports(module).values()]


def hints_of(value):
    if value in (uhpkit.openai_agents_harness, uhpkit.pydantic_ai_harness):
        # The quoted ones are a framework's types, which only a type checker imports.
        return [
            each for each in value.__annotations__.values() if type(each) is not str
        ]
    hints = typing.get_type_hints(value)
    return [hint for name, hint in hints.items() if not name.startswith("_")]


def signatures_of(value):
    """What has annotations that a user sees: a function, or a class and its members."""
    if inspect.isfunction(value):
        yield inspect.unwrap(value)
    elif inspect.isclass(value):
        yield value
        for name, member in inspect.getmembers_static(value):
            is_constructor = name == "__init__" and value.__name__ not in MADE_BY_US
            is_protocol = name in ("__enter__", "__aenter__", "__iter__", "__aiter__")
            if is_constructor or is_protocol or not name.startswith("_"):
                if isinstance(member, property):
                    member = member.fget
                elif isinstance(member, cached_property):
                    member = member.func
                member = getattr(member, "__func__", member)
                if inspect.isfunction(member) and is_ours(member):
                    yield inspect.unwrap(member)


def classes_in(hint):
    if isinstance(hint, list):
        parts = hint
    else:
        parts = typing.get_args(hint)
        origin = typing.get_origin(hint) or hint
        if inspect.isclass(origin):
            yield origin
    for part in parts:
        yield from classes_in(part)


def private_types_shown_by(values):
    public = exported(*PUBLIC, *GENERATED)
    return {
        f"{shower.__qualname__} shows {shown.__qualname__}"
        for value in values
        if is_ours(value)
        for shower in signatures_of(value)
        for hint in hints_of(shower)
        for shown in classes_in(hint)
        if is_ours(shown) and shown not in public
    }


def test_nothing_else_is_offered():
    assert dir(uhpkit) == sorted(uhpkit.__all__)
    with pytest.raises(AttributeError):
        _ = uhpkit.Settings


def test_every_type_in_a_public_signature_can_be_imported():
    assert private_types_shown_by(exported(*PUBLIC, "uhpkit_api.client")) == set()


def test_a_private_type_in_a_signature_would_be_found():
    class Hidden:
        __module__ = "uhpkit._hidden"

    def find() -> list[Hidden]: ...

    find.__module__ = "uhpkit"
    (found,) = private_types_shown_by([find])
    assert found.endswith("Hidden")


def test_every_error_can_be_caught_by_a_public_name_of_its_kind():
    public = set(filter(inspect.isclass, exported(*PUBLIC, *GENERATED)))
    # A private error derives from a public one that says more than UHPError does.
    kinds = {each for each in uhpkit.UHPError.__subclasses__() if is_ours(each)}
    assert {each.__name__ for each in kinds - public} == NEVER_ESCAPING


def test_every_exported_error_is_a_uhp_error():
    classes = filter(inspect.isclass, exported(*PUBLIC))
    errors = [each for each in classes if issubclass(each, Exception)]
    assert errors and all(issubclass(each, uhpkit.UHPError) for each in errors)


def test_a_users_program_passes_a_strict_type_check(tmp_path):
    program = ROOT / "tests" / "fixtures" / "typed_program.py"
    # As for a user who has no extra, which also saves most of the time.
    extras = (
        "acp.*,agents.*,jwt.*,mcp.*,openai.*,procrastinate.*,psycopg.*,pydantic_ai.*"
    )
    config = f"[mypy]\n[mypy-{extras}]\nfollow_imports = skip\n"
    (tmp_path / "mypy.ini").write_text(config)
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", program],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stdout


def modules_after(statement):
    program = f"{statement}; import sys; print(*sys.modules)"
    return set(
        subprocess.check_output([sys.executable, "-c", program], text=True).split()
    )


def test_a_client_imports_no_server():
    loaded = modules_after("from uhpkit import ArgumentError, Client, Response, Upload")
    assert not {"starlette", "uvicorn", "sqlite3", "ruamel.yaml"} & loaded


def test_no_export_imports_an_extra():
    loaded = modules_after("from uhpkit import *; from uhpkit import testing")
    assert not {"acp", "agents", "mcp", "psycopg", "pydantic_ai", "pytest"} & loaded
