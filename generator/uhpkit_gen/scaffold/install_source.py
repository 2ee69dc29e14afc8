"""Finds the URL from which a new project installs uhpkit.

uhpkit is not on PyPI, so its bare name could install a stranger's package.
"""

import json
import os
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from urllib.parse import SplitResult, quote, urlsplit
from urllib.request import url2pathname

from uhpkit_gen.errors import SpecError

_ARCHIVES = (".whl", ".tar.gz", ".zip")
_ADVICE = "give --uhpkit-source a git+ URL, a wheel or a checkout of uhpkit"
# No quote, brace, space or semicolon: TOML, hatch or pip would act on them.
_SAFE_IN_URL = "%/:@#=&+,[]"


@dataclass(frozen=True)
class InstallSource:
    """Where a project gets uhpkit, without any credentials."""

    url: str
    """As pip takes it after `uhpkit @`."""
    is_local: bool
    had_credentials: bool


def recorded_source() -> InstallSource:
    """The source that the installer recorded for this uhpkit (PEP 610)."""
    try:
        text = metadata.distribution("uhpkit").read_text("direct_url.json")
        url = _recorded_url(text or "")
    except (metadata.PackageNotFoundError, ValueError, LookupError, TypeError):
        message = f"there is no record of where it was installed from; {_ADVICE}"
        raise SpecError("uhpkit", None, message) from None
    return _without_credentials(url)


def _recorded_url(text: str) -> SplitResult:
    record = json.loads(text)
    url: SplitResult = urlsplit(record["url"])
    details = []
    vcs = record.get("vcs_info")
    if vcs:
        url = url._replace(scheme=f"{vcs['vcs']}+{url.scheme}")
        url = url._replace(path=f"{url.path}@{vcs['commit_id']}")
    digest = record.get("archive_info", {}).get("hashes", {}).get("sha256")
    # A download is pinned. A wheel on this disk is there to be rebuilt.
    if digest and url.scheme != "file":
        details.append(f"sha256={digest}")
    if "subdirectory" in record:
        details.append(f"subdirectory={record['subdirectory']}")
    return url._replace(fragment="&".join(details))


def parse_source(source: str) -> InstallSource:
    """Read a source that the user typed. No error repeats it, as it may hold a token."""
    path = Path(os.path.abspath(os.path.expanduser(source)))
    is_checkout = os.path.isdir(path / "spec" / "uhpkit_spec")
    is_archive = os.path.isfile(path) and source.endswith(_ARCHIVES)
    if source and (is_checkout or is_archive):
        return _without_credentials(urlsplit(path.as_uri()))
    url = _parse_installable_url(source)
    if url:
        return _without_credentials(url)
    message = "is not a git+ URL, a wheel's path or URL, or a checkout of uhpkit"
    raise SpecError("--uhpkit-source", None, message)


def _parse_installable_url(source: str) -> SplitResult | None:
    try:
        url = urlsplit(source)
        _ = url.port  # Fails where a password has an unescaped slash.
    except ValueError:
        return None
    if url.scheme in ("file", "git+file"):
        return url if url.path.startswith("/") else None
    is_git = url.scheme in ("git+https", "git+http", "git+ssh")
    is_archive = url.scheme in ("https", "http") and url.path.endswith(_ARCHIVES)
    return url if url.hostname and (is_git or is_archive) else None


def _without_credentials(url: SplitResult) -> InstallSource:
    login, _, host = url.netloc.rpartition("@")
    # Over SSH the user is an account such as `git`. Elsewhere it can be the token.
    user = login.partition(":")[0] if url.scheme.endswith("ssh") else ""
    is_local = url.scheme.endswith("file")
    if is_local:
        _check_present(url)
        # Older pips refuse a git+file URL that has no host.
        host = host or ("" if url.scheme == "file" else "localhost")
    # The query is left out too: that is where a signed link has its signature.
    authority = f"{user}@{host}" if user else host
    text = f"{url.scheme}://{authority}{url.path}"
    text += f"#{url.fragment}" if url.fragment else ""
    return InstallSource(
        url=quote(os.fsencode(text), safe=_SAFE_IN_URL),
        is_local=is_local,
        had_credentials=login != user or bool(url.query),
    )


def _check_present(url: SplitResult) -> None:
    has_revision = url.scheme != "file"
    path = url2pathname(url.path.rsplit("@", 1)[0] if has_revision else url.path)
    if not os.path.exists(path):
        raise SpecError(path, None, f"uhpkit's source is not there; {_ADVICE}")
