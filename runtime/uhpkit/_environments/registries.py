"""The operator's registry settings, as a sandboxed package manager needs them."""

import configparser
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_NETWORK = (
    *(*_PROXIES, *map(str.upper, _PROXIES), "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"),
)
# Only where packages come from. Other settings name the operator's own folders.
_PIP = re.compile(
    "PIP_((EXTRA_)?INDEX_URL|NO_INDEX|FIND_LINKS|TRUSTED_HOST|(CLIENT_)?CERT|PROXY"
    "|(DEFAULT_)?TIMEOUT|RETRIES|CONSTRAINT|(ONLY|NO|PREFER)_BINARY)"
)
_NPM = re.compile(
    r"(@.+:)?registry|//.+|_auth|ca(file|\[\])?|(https[-_]|no)?proxy|strict[-_]ssl"
    r"|nodedir|fetch[-_].+",
    re.IGNORECASE,
)
_APT = ("/etc/apt", "/etc/dpkg", "/var/lib/dpkg/status", "/var/lib/dpkg/arch")


class Access(NamedTuple):
    env: dict[str, str]
    paths: list[Path]
    npmrc: str = ""


def network() -> Access:
    env = {name: os.environ[name] for name in _NETWORK if name in os.environ}
    return Access(env, list(_local_paths(env.values())))


def for_pip_and_npm() -> Access:
    env = network().env | _pip_files()
    for name, value in os.environ.items():
        is_npms = name.lower().startswith("npm_config_") and _NPM.fullmatch(name[11:])
        if is_npms or _PIP.fullmatch(name):
            env[name] = value
    lines = list(_npm_lines())
    values = [*env.values(), *(line.partition("=")[2] for line in lines)]
    return Access(env, list(_local_paths(values)), "\n".join(lines))


def for_apt() -> Access:
    env = network().env | {k: v for k, v in os.environ.items() if k == "APT_CONFIG"}
    return Access(env, [*map(Path, _APT), *_local_paths(env.values())])


def _pip_files() -> dict[str, str]:
    home, named = Path.home(), os.environ.get("PIP_CONFIG_FILE", "")
    own = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    folders = ("/etc/xdg/pip", "/etc", home / ".pip", own / "pip", sys.prefix)
    files = [*(Path(each, "pip.conf") for each in folders), Path(named)]
    parser = configparser.RawConfigParser()
    for file in files if named != os.devnull else ():
        with suppress(configparser.Error, ValueError):  # pip could not read it either.
            parser.read(file, encoding="utf-8-sig")
    found = {
        f"PIP_{key.lstrip('-').replace('-', '_').upper()}": value
        for section in filter(parser.has_section, ("global", "install"))
        for key, value in parser.items(section)
    }
    return {name: value for name, value in found.items() if _PIP.fullmatch(name)}


def _npm_lines() -> Iterator[str]:
    named = {name.lower(): value for name, value in os.environ.items()}
    system = [Path(each, "etc/npmrc") for each in ("/", "/usr", "/usr/local")]
    files = (
        *(system if "npm_config_globalconfig" not in named else ()),
        Path(named.get("npm_config_globalconfig", "")),
        Path(named.get("npm_config_userconfig") or Path.home() / ".npmrc"),
    )
    for file in files:
        with suppress(OSError, ValueError):
            for line in file.read_text(encoding="utf-8-sig").splitlines():
                if _NPM.fullmatch(line.partition("=")[0].strip()):
                    yield os.path.expandvars(line) if "${" in line else line


def _local_paths(values: Iterable[str]) -> Iterator[Path]:
    for word in (word for value in values for word in (value.strip(), *value.split())):
        text = unquote(word[7:]) if word.startswith("file://") else word
        path = Path(os.path.normpath(text))
        if path.is_absolute() and path != path.parent and os.path.exists(path):
            # An index on disk links to files beside its `simple` folder.
            is_index = path.name == "simple" and len(path.parts) > 3
            yield path.parent if is_index else path
