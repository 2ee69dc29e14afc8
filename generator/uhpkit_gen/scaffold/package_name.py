"""Names a new project's package after its folder."""

import keyword
import re
import sys
import unicodedata
from importlib import metadata

_FALLBACK = "uhp_server"
_MAX_LENGTH = 40
_RESERVED = frozenset().union(
    # What a project's environment will hold, even where ours does not.
    ("acp", "agent_client_protocol", "hatchling", "iniconfig", "mypy", "pip", "pluggy"),
    ("py", "pygments", "pytest", "ruff", "setuptools", "wheel", "uhpkit", "uhpkit_api"),
    ("uhpkit_cli", "uhpkit_gen", "uhpkit_spec", "uhpkit_templates"),
    # Names that tools give a meaning to.
    ("build", "conftest", "dist", "node_modules", "src", "test", "tests"),
    ("sitecustomize", "usercustomize"),
)


def choose_package_name(folder_name: str) -> str:
    """Choose a name to import and install by, which hides nothing that the project needs."""
    decomposed = unicodedata.normalize("NFKD", folder_name).casefold()
    unaccented = "".join(c for c in decomposed if not unicodedata.combining(c))
    name = _snake_case(unaccented)[:_MAX_LENGTH].rstrip("_")
    if not name:
        return _FALLBACK
    if name[0].isdigit():
        return f"server_{name}"
    return f"{name}_server" if name in _taken_names() else name


def _snake_case(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))


def _taken_names() -> set[str]:
    names = {*_RESERVED, *keyword.kwlist, *sys.stdlib_module_names}
    # These include all that uhpkit depends on, however indirectly.
    for module, distributions in metadata.packages_distributions().items():
        names |= {module.lower(), *map(_snake_case, filter(None, distributions))}
    return names
