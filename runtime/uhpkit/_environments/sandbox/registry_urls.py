"""Finds where pip, npm and apt download from, so that the sandbox's proxy allows it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from uhpkit._environments.sandbox import toolchain
from uhpkit._util import destinations

PIP_SOURCES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS")
_URL = re.compile(r"""https?://[^\s"']+""", re.IGNORECASE)
_APT_SOURCES = ("sources.list", "sources.list.d", "mirrors")
_APT_SOURCE_SETTING = re.compile(r'(?i)Source(?:List|Parts)\s+"(/[^"]+)"')


def of_pip(env: Mapping[str, str]) -> Iterator[str]:
    """Yield the URLs in pip's settings, given as variables."""
    index, downloads = toolchain.default_pip_urls()
    settings = {**env, "PIP_INDEX_URL": env.get("PIP_INDEX_URL") or index}
    public = destinations.of_url(index)
    for url in _URL.findall(" ".join(settings.get(name, "") for name in PIP_SOURCES)):
        yield url
        if public and destinations.of_url(url) == public:
            yield downloads


def of_npm(env: Mapping[str, str], npmrc: Iterable[str]) -> Iterator[str]:
    """Yield the URLs of npm's registries, given its variables and its files' lines."""
    settings = {"registry": toolchain.default_npm_url()}
    for line in npmrc:
        name, _, value = line.partition("=")
        settings[name.strip().lower()] = value
    for name, value in env.items():
        if name.lower().startswith("npm_config_"):
            settings[name.lower().removeprefix("npm_config_")] = value
    for name, value in settings.items():
        if name.endswith("registry"):
            yield from _URL.findall(value)


def of_apt(config: str | None) -> Iterator[str]:
    """Yield the URLs of the machine's sources, and of those that APT_CONFIG's file names."""
    places = [Path("/etc/apt", name) for name in _APT_SOURCES]
    places += map(Path, _APT_SOURCE_SETTING.findall(_read(Path(config or "/dev/null"))))
    for place in places:
        for file in (place, *place.glob("*")):
            yield from _URL.findall(re.sub("#.*", "", _read(file)))


def _read(file: Path) -> str:
    with suppress(OSError):
        return file.read_text(errors="replace")
    return ""
