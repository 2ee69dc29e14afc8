"""Checks the names, paths and git refs that a caller gives."""

import hashlib
import re
import unicodedata
from functools import partial

from uhpkit._util import bundles
from uhpkit._util.errors import invalid
from uhpkit_api import errors

MAX_DEPTH = 64

_MAX_SLUG_LENGTH = 63
# A ref cannot start with a dash, which would make it an option. A refspec's own
# characters are left out too, as git leaves them out of a ref's name.
_REF = re.compile(r"[\w#][\w./+@#=,%!'()-]{0,254}")

invalid_field = partial(invalid, error=errors.EnvironmentInvalidError)
"""Returns the error with which Environments refuses a field of a request."""


def slug_for(name: str) -> str:
    """Check an environment's name, and return the slug that it gives."""
    if not (name[:1].isalnum() and name.isprintable() and len(name) <= 200):
        problem = "must start with a letter or a digit, and be one line of 200 at most"
        raise invalid_field("name", problem)
    letters = unicodedata.normalize("NFKD", name).casefold()
    plain = "".join(each for each in letters if not unicodedata.combining(each))
    words = re.findall("[a-z0-9]+", plain)
    if any(each.isalnum() and not each.isascii() for each in plain):
        # Otherwise names in another script would have no slug, or all the same one.
        words.append(hashlib.sha256(letters.encode()).hexdigest()[:8])
    return "-".join(words)[:_MAX_SLUG_LENGTH].rstrip("-")


def check_path(given: str) -> str:
    """Return a path in a source tree as it is stored, or refuse it."""
    try:
        path = bundles.check_path(given.removesuffix("/"))
    except bundles.BundleError as error:
        raise invalid_field("path", error.reason) from None
    if path.count("/") >= MAX_DEPTH:
        raise invalid_field("path", f"is deeper than the limit of {MAX_DEPTH} folders")
    return path


def check_ref(given: str | None) -> str:
    """Return the git ref to fetch, or refuse it."""
    if given and not _REF.fullmatch(given):
        raise invalid_field("git.ref", "must be a branch, a tag or a commit")
    return given or "HEAD"
