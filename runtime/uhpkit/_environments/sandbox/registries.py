"""The operator's registry settings, as a sandboxed package manager needs them."""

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

log = logging.getLogger("uhpkit")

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
_PIP_SOURCES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS")
_APT = ("/etc/apt", "/etc/dpkg", "/var/lib/dpkg/status", "/var/lib/dpkg/arch")
_URL_LOGIN = re.compile(r"://([^/@\s]+)@")
_NPM_LOGIN = re.compile(r"(?im)_(?:auth|authToken|password)\s*=\s*[\"']?([^\s\"']+)")


class NetrcLogin(NamedTuple):
    host: str
    user: str
    password: str


class RegistryAccess(NamedTuple):
    env: dict[str, str]
    paths: list[Path]
    npmrc: str = ""
    logins: tuple[NetrcLogin, ...] = ()

    def netrc(self) -> str:
        lines = (map(_netrc_word, each) for each in self.logins)
        return "".join("machine {} login {} password {}\n".format(*e) for e in lines)

    def secrets(self) -> Iterator[str]:
        """The passwords and tokens in these settings."""
        text = "\n".join([self.npmrc, *(f"{k}={v}" for k, v in self.env.items())])
        yield from _NPM_LOGIN.findall(text)
        logins = [each.partition(":")[::2] for each in _URL_LOGIN.findall(text)]
        logins += [(each.user, each.password) for each in self.logins]
        for user, password in logins:
            secret = password or user  # A token can take the user's place.
            yield from (secret, unquote(secret))


def network(listed: Mapping[str, str]) -> RegistryAccess:
    """`listed`, here and below, is what `build_env` gives. It has the last word."""
    env = {name: os.environ[name] for name in _NETWORK if name in os.environ}
    env |= {name: listed[name] for name in _NETWORK if name in listed}
    return RegistryAccess(env | dict(listed), list(_local_paths(env.values())))


def for_pip_and_npm(listed: Mapping[str, str]) -> RegistryAccess:
    variables = {**os.environ, **listed}
    env = _pip_files(variables)
    for name, value in variables.items():
        is_npms = name.lower().startswith("npm_config_") and _NPM.fullmatch(name[11:])
        if is_npms or _PIP.fullmatch(name):
            env[name] = value
    lines = list(_npm_lines(variables))
    values = [*env.values(), *(line.partition("=")[2] for line in lines)]
    common = network(listed)
    return RegistryAccess(
        env | common.env,
        [*common.paths, *_local_paths(values)],
        "\n".join(lines),
        _logins(env, listed),
    )


def for_apt(listed: Mapping[str, str]) -> RegistryAccess:
    own = {k: v for k, v in {**os.environ, **listed}.items() if k == "APT_CONFIG"}
    common = network(listed)
    paths = [*map(Path, _APT), *common.paths, *_local_paths(own.values())]
    return RegistryAccess(own | common.env, paths)


def _logins(
    pip: Mapping[str, str], listed: Mapping[str, str]
) -> tuple[NetrcLogin, ...]:
    """The server's own .netrc also has logins for other services, which stay behind."""
    file = listed.get("NETRC") or os.environ.get("NETRC") or "~/.netrc"
    try:
        machines = netrc.netrc(os.path.expanduser(file)).hosts
    except FileNotFoundError:
        return ()
    except (OSError, ValueError, netrc.NetrcParseError):
        # The parser's message is left out, as it may quote a password.
        log.warning("Builds go without %s, which cannot be read as a netrc file", file)
        return ()
    hosts = set()
    for url in " ".join(pip.get(name, "") for name in _PIP_SOURCES).split():
        with suppress(ValueError):
            hosts.add(urlsplit(url).hostname)
    return tuple(
        NetrcLogin(host, user or account or "", password or "")
        for host, (user, account, password) in machines.items()
        if host in hosts or "NETRC" in listed
    )


def _netrc_word(text: str) -> str:
    """Quoted only where it must be, as Python before 3.11 and old curl read no quotes."""
    if re.fullmatch(r'[^\s"\\]+', text):
        return text
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _pip_files(variables: Mapping[str, str]) -> dict[str, str]:
    home, named = Path.home(), variables.get("PIP_CONFIG_FILE", "")
    own = Path(variables.get("XDG_CONFIG_HOME") or home / ".config")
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


def _npm_lines(variables: Mapping[str, str]) -> Iterator[str]:
    named = {name.lower(): value for name, value in variables.items()}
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
                    yield re.sub(
                        r"\$\{(\w+)\}", lambda m: variables.get(m[1], m[0]), line
                    )


def _local_paths(values: Iterable[str]) -> Iterator[Path]:
    for word in (word for value in values for word in (value.strip(), *value.split())):
        text = unquote(word[7:]) if word.startswith("file://") else word
        path = Path(os.path.normpath(text))
        if path.is_absolute() and path != path.parent and os.path.exists(path):
            # An index on disk links to files beside its `simple` folder.
            is_index = path.name == "simple" and len(path.parts) > 3
            yield path.parent if is_index else path
