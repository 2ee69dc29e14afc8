"""The options that configure a harness, and the changes that they stand for."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

from uhpkit import Client, UHPError
from uhpkit._client import models
from uhpkit_cli import names, terminal

F = TypeVar("F", bound=Callable[..., Any])

_FIELDS = {
    "system-prompt": "system_prompt",
    "model": "default_model",
    "environment": "environment",
    "max-step": "max_step",
    "timeout": "timeout_seconds",
}
"""The field that each plain option sets."""


def _pairs(
    _: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    split = [each.partition("=") for each in given]
    if not all(name and value for name, _, value in split):
        raise click.BadParameter(f"write it as {option.metavar}")
    return {name: value for name, _, value in split}


_SETTING = [
    click.option("--system-prompt", help="With -, it is read from standard input."),
    click.option("--model", "default_model", help="The default model."),
    click.option("--environment", metavar="NAME"),
    click.option(
        "--max-step", type=click.IntRange(0), help="Most rounds of tool calls."
    ),
    click.option(
        "--timeout", "timeout_seconds", type=click.IntRange(1), metavar="SECONDS"
    ),
    click.option("--disable-tool", metavar="NAME", multiple=True),
    click.option(
        "--mcp",
        metavar="NAME=URL",
        multiple=True,
        callback=_pairs,
        help="Add a remote MCP server, or move one.",
    ),
    click.option(
        "--mcp-auth-env",
        metavar="NAME=VARIABLE",
        multiple=True,
        callback=_pairs,
        help="Give that server the credential in this environment variable.",
    ),
    click.option(
        "--from",
        "source",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A JSON object with any fields of a harness. Other options win over it.",
    ),
]
_REMOVING = [
    click.option("--enable-tool", metavar="NAME", multiple=True),
    click.option("--remove-mcp", metavar="NAME", multiple=True),
    click.option(
        "--unset",
        type=click.Choice(list(_FIELDS)),
        multiple=True,
        help="Go back to the default.",
    ),
]


def declare(*, removing: bool) -> Callable[[F], F]:
    """Return a decorator that adds the options, with or without those that remove."""

    def decorate(command: F) -> F:
        for option in reversed(_SETTING + _REMOVING if removing else _SETTING):
            command = option(command)
        return command

    return decorate


@dataclass
class Changes:
    """What the options ask for. It can be applied again after a lost race."""

    fields: dict[str, Any]
    credentials: dict[str, str]
    mcp: dict[str, str]
    disable_tool: tuple[str, ...]
    enable_tool: tuple[str, ...] = ()
    remove_mcp: tuple[str, ...] = ()
    unset: tuple[str, ...] = ()

    @classmethod
    def read(
        cls,
        client: Client,
        source: Path | None,
        mcp_auth_env: dict[str, str],
        **options: Any,
    ) -> "Changes":
        """Gather the changes, with what they need from files, variables and the server."""
        plain = {name: options.pop(name) for name in ("name", *_FIELDS.values())}
        for option in options.get("unset", ()):
            if plain[_FIELDS[option]] is not None:
                raise click.UsageError(f"give only one of --{option} and --unset")
        if plain["system_prompt"] == "-":
            given = terminal.read_standard_input("system prompt")
            plain["system_prompt"] = _text(given, "the system prompt")
        if plain["environment"]:
            plain["environment"] = names.environment_id(client, plain["environment"])
        fields = _fields_in(source) if source else {}
        fields |= {name: value for name, value in plain.items() if value is not None}
        credentials = {name: _variable(each) for name, each in mcp_auth_env.items()}
        return cls(fields, credentials, **options)

    def apply(self, old: models.HarnessCreate) -> models.HarnessCreate:
        """A configuration with these changes, and all else as it was."""
        fields = old.model_dump() | self.fields
        for option in self.unset:
            fields.pop(_FIELDS[option], None)
        new = models.HarnessCreate.model_validate(fields)
        if self.disable_tool or self.enable_tool:
            disabled = dict.fromkeys([*(new.disabled_tools or ()), *self.disable_tool])
            new.disabled_tools = [t for t in disabled if t not in self.enable_tool]
        if self.mcp or self.credentials or self.remove_mcp:
            new.mcp_servers = self._mcp_servers(new.mcp_servers or [])
        return new

    def _mcp_servers(self, old: list[models.McpServer]) -> list[models.McpServer]:
        servers = {each.name: each for each in old}
        for name, url in self.mcp.items():
            if name not in servers:
                servers[name] = models.McpServer(name=name, url=url)
            elif servers[name].url != url:
                # Its credentials were meant for the old address.
                kept = servers[name].model_dump(exclude={"headers", "auth"})
                servers[name] = models.McpServer.model_validate(kept | {"url": url})
                if name not in self.credentials:
                    terminal.warn([f"{name} has moved, and so keeps no credentials"])
        for name in (*self.credentials, *self.remove_mcp):
            if name not in servers:
                raise UHPError(f"the harness has no MCP server called {name!r}")
        for name, credential in self.credentials.items():
            servers[name].auth = credential
        return [each for each in servers.values() if each.name not in self.remove_mcp]


def _text(content: bytes, what: object) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UHPError(f"{what} is not UTF-8 text") from None


def _fields_in(file: Path) -> dict[str, Any]:
    """The fields in a file, which has a harness as it is written or as it is read."""
    try:
        fields = json.loads(_text(file.read_bytes(), file))
    except (json.JSONDecodeError, RecursionError) as error:
        raise UHPError(f"{file} is not JSON: {error}") from None
    if not isinstance(fields, dict):
        raise UHPError(f"{file} must hold a JSON object")
    for name, field in models.Harness.model_fields.items():  # HARN-2, HARN-3
        if field.alias in fields:
            fields[name] = fields.pop(field.alias)
        if name not in models.HarnessCreate.model_fields:
            fields.pop(name, None)
    return fields


def _variable(name: str) -> str:
    if not os.environ.get(name):
        # Its name is not repeated, as it may be the credential, given by mistake.
        raise UHPError("--mcp-auth-env names a variable that is not set")
    return os.environ[name]
