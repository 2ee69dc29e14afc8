"""What a caller may write: names, paths, package specs and refs.

None of them can start with a dash, so none can become a program's option.
"""

import hashlib
import re
import unicodedata
from typing import Literal, NamedTuple

from packaging.requirements import InvalidRequirement, Requirement

from uhpkit._util import bundles
from uhpkit_api import errors

Manager = Literal["pip", "npm", "apt"]

MAX_DEPTH = 64

_MAX_SLUG_LENGTH = 63
_MAX_SPEC_LENGTH = 256
_NPM_WORD = r"[A-Za-z0-9][\w.-]*"
_SPECS = {
    "npm": re.compile(
        rf"((?:@{_NPM_WORD}/)?{_NPM_WORD})(?:@([\w^~<>=*][\w.^~<>=|*+ -]*))?", re.ASCII
    ),
    # To apt, a final dash means removal.
    "apt": re.compile(r"([a-z0-9][a-z0-9+.-]*[a-z0-9+])(?:=(\d[A-Za-z0-9.+:~-]*))?"),
}
_EXAMPLES = {"pip": "moviepy==2.1.1", "npm": "sharp@0.33.5", "apt": "ffmpeg"}
# A refspec's own characters are left out, as git leaves them out of a ref's name.
_REF = re.compile(r"[\w#][\w./+@#=,%!'()-]{0,254}")


class PackageSpec(NamedTuple):
    spec: str
    name: str
    version: str
    """The exact version that is asked for, if any."""


def invalid_field(param: str, problem: str, status: int = 422) -> errors.APIError:
    return errors.EnvironmentInvalidError(
        f"'{param}' {problem}.", param=param, status=status
    )


def slug_for(name: str) -> str:
    if not (name[:1].isalnum() and name.isprintable() and len(name) <= 200):
        problem = "must start with a letter or a digit, and be one line of 200 at most"
        raise invalid_field("name", problem)
    letters = unicodedata.normalize("NFKD", name).casefold()
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    words = re.findall("[a-z0-9]+", plain)
    if any(each.isalnum() and not each.isascii() for each in plain):
        # Or names in another script would have no slug, or all the same one.
        words.append(hashlib.sha256(letters.encode()).hexdigest()[:8])
    return "-".join(words)[:_MAX_SLUG_LENGTH].rstrip("-")


def check_path(given: str) -> str:
    try:
        checked = bundles.check_path(given.removesuffix("/"))
    except bundles.BundleError as error:
        raise invalid_field("path", error.reason) from None
    if checked.count("/") >= MAX_DEPTH:
        raise invalid_field("path", f"is deeper than the limit of {MAX_DEPTH} folders")
    return checked


def parse_spec(manager: str, given: str, param: str) -> PackageSpec:
    text = given.strip()
    found = None
    if text.isprintable() and len(text) <= _MAX_SPEC_LENGTH:
        found = _pip(text) if manager == "pip" else _matched(manager, text)
    if not found:
        problem = f"must name a package in {manager}'s registry"
        raise invalid_field(param, f"{problem}, such as {_EXAMPLES[manager]}")
    return found


def _pip(text: str) -> PackageSpec | None:
    try:
        wanted = Requirement(text)
    except InvalidRequirement:
        return None
    pins = [s.version for s in wanted.specifier if s.operator in ("==", "===")]
    pin = pins[0] if pins and "*" not in pins[0] else ""
    return None if wanted.url else PackageSpec(text, wanted.name, pin)


def _matched(manager: str, text: str) -> PackageSpec | None:
    if not (found := _SPECS[manager].fullmatch(text)):
        return None
    version = found[2] or ""
    is_exact = manager == "apt" or re.fullmatch(r"\d+\.\d+\.\d+([-+]\S+)?", version)
    return PackageSpec(text, found[1], version if is_exact else "")


def check_ref(given: str | None) -> str:
    if given and not _REF.fullmatch(given):
        raise invalid_field("git.ref", "must be a branch, a tag or a commit")
    return given or "HEAD"
