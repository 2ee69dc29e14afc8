"""Reads and checks the tables under `harnesses` in the settings, and the files they name."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from uhpkit._harness_api.base import Base
from uhpkit._harnesses import configuration
from uhpkit._harnesses.published import credentials
from uhpkit._plugins import packing, search
from uhpkit._settings import HarnessEntry, McpServerEntry, Settings
from uhpkit._util import bundles
from uhpkit._util.addresses import AddressPolicy
from uhpkit._util.screening import Screening
from uhpkit_api import errors, models

_NAME = re.compile(r"(?!chrn_)\w[\w .-]{0,99}")


class Declaration(NamedTuple):
    """A published harness, as the settings have it."""

    id: str
    name: str
    config: models.HarnessCreate
    """For its tasks, with its credentials."""
    shown: models.HarnessCreate
    """For its callers, without them."""


def read(settings: Settings, bases: Mapping[str, Base]) -> list[Declaration]:
    """Return the published harnesses, or raise an `ArgumentError` that names a fault's place."""
    names = settings.harnesses
    if settings.default_harness not in (None, *names):
        raise errors.ArgumentError(
            "setting default_harness: there is no table "
            f"[harnesses.{settings.default_harness}]"
        )
    if not (settings.own_harnesses or names):
        raise errors.ArgumentError(
            "setting own_harnesses: if it is false, publish one as [harnesses.NAME]"
        )
    folder = settings.files[0].parent if settings.files else Path()
    return [_Reader(name, folder).read(entry, bases) for name, entry in names.items()]


async def check_addresses(declared: Declaration, policy: AddressPolicy) -> None:
    """Refuse an MCP server that every task would have to leave out."""
    with _at(f"harnesses.{declared.name}", declared.config):
        await configuration.check_addresses(declared.config, policy)


@contextmanager
def _at(place: str, config: models.HarnessCreate | None = None) -> Iterator[None]:
    """Give a fault the name of its setting."""
    try:
        with search.translated_errors():
            yield
    except errors.APIError as error:
        problem = error.message
        # The API numbers the servers, where the settings name them.
        if found := re.match(r"mcp_servers\.(\d+)", error.param or ""):
            name = (
                config.mcp_servers[int(found[1])].name
                if config and config.mcp_servers
                else ""
            )
            place += (error.param or "").replace(found[0], f".mcp_servers.{name}")
        elif error.param:
            place += f".{error.param}"
        problem = problem.removeprefix(f"'{error.param}' ")
        problem = (
            re.sub(r"^of the MCP server '.*?' ", "", problem) if found else problem
        )
        raise errors.ArgumentError(f"setting {place}: {problem}") from None
    except (errors.UHPError, UnicodeError) as error:
        raise errors.ArgumentError(f"setting {place}: {error}") from None


class _Reader:
    """Makes the declaration of one table, whose paths are relative to `folder`."""

    def __init__(self, name: str, folder: Path) -> None:
        self._name = name
        self._place = f"harnesses.{name}"
        self._folder = folder
        self._from_variables: list[str] = []

    def read(self, entry: HarnessEntry, bases: Mapping[str, Base]) -> Declaration:
        if not _NAME.fullmatch(self._name):
            raise self._fault(
                "",
                "a name has up to 100 letters, digits, spaces, dots, hyphens and "
                "underscores, and does not start with chrn_",
            )
        base = bases.get(entry.base)
        if not base:
            offered = ", ".join(bases)
            raise self._fault(".base", f"this server's bases are: {offered}")
        model = entry.default_model
        if model and not (base.any_model or model in base.models):
            offered = ", ".join(base.models)
            raise self._fault(".default_model", f"the base's models are: {offered}")
        body = self._body(entry)
        with _at(self._place, body):
            config = configuration.checked(body, base, None)
        for index, plugin in enumerate(config.plugins or ()):
            # A caller's write would go on without that part, but no one would see this.
            for skipped in plugin.skipped or ():
                raise self._fault(f".plugins.{index}", skipped.reason)
        config = credentials.for_tasks(config, self._from_variables)
        digest = hashlib.sha256(f"published {self._name}".encode()).hexdigest()
        shown = credentials.for_callers(config)
        return Declaration(f"chrn_{digest[:32]}", self._name, config, shown)

    def _fault(self, field: str, problem: str) -> errors.ArgumentError:
        return errors.ArgumentError(f"setting {self._place}{field}: {problem}")

    def _body(self, entry: HarnessEntry) -> models.HarnessCreate:
        prompt = entry.system_prompt
        if entry.system_prompt_file:
            with _at(f"{self._place}.system_prompt_file"):
                prompt = self._path(entry.system_prompt_file).read_text("utf-8-sig")
        skills = [self._skill(index, path) for index, path in enumerate(entry.skills)]
        skills += [models.Skill(name=n, enabled=False) for n in entry.disabled_skills]
        return models.HarnessCreate(
            name=self._name,
            base=entry.base,
            default_model=entry.default_model,
            system_prompt=prompt,
            mcp_servers=[self._server(*each) for each in entry.mcp_servers.items()],
            skills=skills,
            plugins=[self._plugin(*each) for each in enumerate(entry.plugins)],
            disabled_tools=list(entry.disabled_tools),
            max_step=entry.max_step,
            timeout_seconds=entry.timeout_seconds,
        )

    def _path(self, given: Path) -> Path:
        return Path(os.path.abspath(self._folder / os.path.expanduser(given)))

    def _skill(self, index: int, given: Path) -> models.Skill:
        path = self._path(given)
        with _at(f"{self._place}.skills.{index}"):
            if not (path / "SKILL.md").is_file():
                raise errors.ArgumentError(f"{path} is no folder with a SKILL.md")
            tree = search.open_root(path).tree
            files = packing.collect_files(tree, Screening(None, gitignore=False))
        return models.Skill.model_validate(
            {"name": path.name, "files": bundles.encode(files)}
        )

    def _plugin(self, index: int, given: Path) -> models.Plugin:
        with _at(f"{self._place}.plugins.{index}"):
            _, packed = packing.read_for_install(self._path(given), gitignore=False)
        return models.Plugin.model_validate({"files": bundles.encode(packed.files)})

    def _server(self, name: str, entry: McpServerEntry) -> models.McpServer:
        def text(field: str, given: str | Mapping[str, str]) -> str:
            if isinstance(given, str):
                return given
            value = os.environ.get(given["env"], "").strip()
            if not value:
                problem = f"the variable {given['env']} is not set"
                raise self._fault(f".mcp_servers.{name}.{field}", problem)
            self._from_variables.append(value)
            return value

        return models.McpServer(
            name=name,
            url=text("url", entry.url),
            transport=entry.transport,
            enabled=entry.enabled,
            auth=text("auth", entry.auth) if entry.auth else None,
            headers={k: text(f"headers.{k}", v) for k, v in entry.headers.items()},
        )
