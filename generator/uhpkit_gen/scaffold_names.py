"""Names a new project's package after its folder."""

import keyword
import re
import sys
import unicodedata
from importlib import metadata

_FALLBACK = "uhp_server"
_MAX_LENGTH = 40
# What a project's environment will hold even where ours does not, and names that tools
# give a meaning to.
_RESERVED = frozenset(
    {
        *("acp", "agent_client_protocol", "hatchling", "iniconfig", "mypy", "pip"),
        *("pluggy", "py", "pygments", "pytest", "ruff", "setuptools", "wheel"),
        *("build", "conftest", "dist", "node_modules", "src", "test", "tests"),
        *("sitecustomize", "usercustomize", "uhpkit_api", "uhpkit_cli", "uhpkit_gen"),
        *("uhpkit_spec", "uhpkit_templates"),
    }
)


def package_name(folder_name: str) -> str:
    """A name to import and to install that hides nothing which the project needs."""
    decomposed = unicodedata.normalize("NFKD", folder_name).casefold()
    unaccented = "".join(c for c in decomposed if not unicodedata.combining(c))
    name = _words(unaccented)[:_MAX_LENGTH].rstrip("_")
    if not name:
        return _FALLBACK
    if name[0].isdigit():
        return f"server_{name}"
    return f"{name}_server" if name in _taken() else name


def _words(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))


def _taken() -> set[str]:
    names = {*_RESERVED, *keyword.kwlist, *sys.stdlib_module_names, "uhpkit"}
    # These include all that uhpkit depends on, however indirectly.
    for module, distributions in metadata.packages_distributions().items():
        names |= {module.lower(), *map(_words, filter(None, distributions))}
    return names
