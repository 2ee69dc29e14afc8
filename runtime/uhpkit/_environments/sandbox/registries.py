"""Finds the operator's registry settings, which a sandboxed package manager needs.

`build_env` is the variables that the setting of that name lists. They override the rest.
"""

import configparser
import logging
import netrc
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from uhpkit._environments.sandbox import registry_urls
from uhpkit._plugins import secrets
from uhpkit._util.redaction import Redactor

log = logging.getLogger("uhpkit")

_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
_CA_BUNDLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")
_NETWORK = (*_PROXIES, *map(str.upper, _PROXIES), *_CA_BUNDLES, *_CERTIFICATES)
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
_NPM_VARIABLE = re.compile(f"npm_config_({_NPM.pattern})", re.IGNORECASE)
_APT = ("/etc/apt", "/etc/dpkg", "/var/lib/dpkg/status", "/var/lib/dpkg/arch")
_REFERENCE = re.compile(r"\$\{(\w+)\}")
_URL_LOGIN = re.compile(r"://([^/@\s:]*+):?([^/@\s]*)@")
_NPM_LOGIN = re.compile(r"(?im)_(?:auth|authToken|password)\s*=\s*[\"']?([^\s\"']+)")


class NetrcLogin(NamedTuple):
    """An entry of a .netrc file."""

    host: str
    user: str
    password: str


class RegistryAccess(NamedTuple):
    """The variables, files and logins with which a program reaches its registries."""

    env: dict[str, str]
    paths: list[Path]
    npmrc: str = ""
    logins: tuple[NetrcLogin, ...] = ()
    urls: tuple[str, ...] = ()
    """Where packages come from, which a sandbox with its own network must reach."""

    def netrc(self) -> str:
        """Return the text of a .netrc file that has the logins."""
        line = "machine {} login {} password {}\n"
        return "".join(line.format(*map(_netrc_word, each)) for each in self.logins)

    def secrets(self) -> Iterator[str]:
        """Yield the passwords and tokens in these settings."""
        text = "\n".join([self.npmrc, *(f"{k}={v}" for k, v in self.env.items())])
        yield from _NPM_LOGIN.findall(text)
        logins = _URL_LOGIN.findall(text)
        logins += [(each.user, each.password) for each in self.logins]
        for user, password in logins:
            secret = password or user  # A token can take the user's place.
            yield from (secret, unquote(secret))
        for name, value in self.env.items():
            # Of a URL, only the login is secret, and the rest explains a failure.
            is_likely = "://" not in value and secrets.is_likely(name, value)
            if is_likely or name.upper().endswith(("_KEY", "_PASS", "_PAT")):
                yield value

    def redactor(self) -> Redactor:
        """Return what hides these secrets in text that a caller will see (AUTH-3)."""
        return Redactor(self.secrets(), shortest=6)


def for_network(build_env: Mapping[str, str]) -> RegistryAccess:
    """Return the proxies and certificates that every program needs."""
    variables = {**os.environ, **build_env}
    env = {name: variables[name] for name in _NETWORK if name in variables}
    return RegistryAccess({**env, **build_env}, list(_local_paths(env.values())))


def for_pip_and_npm(build_env: Mapping[str, str]) -> RegistryAccess:
    """Return what pip and npm need: their settings, from variables and files. It blocks."""
    variables = {**os.environ, **build_env}
    env = _read_pip_conf(variables)
    for name, value in variables.items():
        if _NPM_VARIABLE.fullmatch(name) or _PIP.fullmatch(name):
            env[name] = value
    lines = list(_read_npmrc(variables))
    values = [*env.values(), *(line.partition("=")[2] for line in lines)]
    common = for_network(build_env)
    return RegistryAccess(
        env | common.env,
        [*common.paths, *_local_paths(values)],
        "\n".join(lines),
        _logins(env, build_env),
        (*registry_urls.of_pip(env), *registry_urls.of_npm(env, lines)),
    )


def for_apt(build_env: Mapping[str, str]) -> RegistryAccess:
    """Return what apt needs, which includes the machine's own configuration of it."""
    own = {k: v for k, v in {**os.environ, **build_env}.items() if k == "APT_CONFIG"}
    common = for_network(build_env)
    paths = [*map(Path, _APT), *common.paths, *_local_paths(own.values())]
    urls = tuple(registry_urls.of_apt(own.get("APT_CONFIG")))
    return RegistryAccess(own | common.env, paths, urls=urls)


def _logins(
    pip: Mapping[str, str], build_env: Mapping[str, str]
) -> tuple[NetrcLogin, ...]:
    """Return the logins for pip's indexes, or all those of a .netrc that is for builds.

    The server's own .netrc also has logins for other services, which are left out.
    """
    file = build_env.get("NETRC") or os.environ.get("NETRC") or "~/.netrc"
    try:
        machines = netrc.netrc(os.path.expanduser(file)).hosts
    except FileNotFoundError:
        return ()
    except (OSError, ValueError, netrc.NetrcParseError):
        # The parser's message is left out, as it may quote a password.
        log.warning("Builds go without %s, which cannot be read as a netrc file", file)
        return ()
    hosts = set()
    for url in " ".join(
        pip.get(name, "") for name in registry_urls.PIP_SOURCES
    ).split():
        with suppress(ValueError):
            hosts.add(urlsplit(url).hostname)
    return tuple(
        NetrcLogin(host, user or account or "", password or "")
        for host, (user, account, password) in machines.items()
        if host in hosts or "NETRC" in build_env
    )


def _netrc_word(text: str) -> str:
    """Quote a word only if it needs it: old Pythons and old curl read no quotes."""
    if re.fullmatch(r'[^\s"\\]+', text):
        return text
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _read_pip_conf(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the settings of pip's configuration files, as variables."""
    named = variables.get("PIP_CONFIG_FILE", "")
    if named == os.devnull:
        return {}
    own = Path(variables.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    folders = ("/etc/xdg/pip", "/etc", Path.home() / ".pip", own / "pip", sys.prefix)
    files = [*(Path(each, "pip.conf") for each in folders), Path(named)]
    parser = configparser.RawConfigParser()
    for file in files:
        with suppress(configparser.Error, ValueError):  # pip could not read it either.
            parser.read(file, encoding="utf-8-sig")
    found = {
        f"PIP_{key.lstrip('-').replace('-', '_').upper()}": value
        for section in filter(parser.has_section, ("global", "install"))
        for key, value in parser.items(section)
    }
    return {name: value for name, value in found.items() if _PIP.fullmatch(name)}


def _read_npmrc(variables: Mapping[str, str]) -> Iterator[str]:
    """Yield the lines of npm's configuration files that say where packages come from."""
    named = {name.lower(): value for name, value in variables.items()}
    files = [Path(each, "etc/npmrc") for each in ("/", "/usr", "/usr/local")]
    if "npm_config_globalconfig" in named:
        files = [Path(named["npm_config_globalconfig"])]
    files.append(Path(named.get("npm_config_userconfig") or Path.home() / ".npmrc"))
    for file in files:
        with suppress(OSError, ValueError):
            for line in file.read_text(encoding="utf-8-sig").splitlines():
                if _NPM.fullmatch(line.partition("=")[0].strip()):
                    yield _REFERENCE.sub(lambda m: variables.get(m[1], m[0]), line)


def _local_paths(values: Iterable[str]) -> Iterator[Path]:
    """Yield the files and folders of this machine that some settings name."""
    words = [word for value in values for word in (value.strip(), *value.split())]
    for word in words:
        text = unquote(word[7:]) if word.startswith("file://") else word
        path = Path(os.path.normpath(text))
        if path.is_absolute() and path != path.parent and os.path.exists(path):
            # An index on disk links to files beside its `simple` folder.
            is_index = path.name == "simple" and len(path.parts) > 3
            yield path.parent if is_index else path
