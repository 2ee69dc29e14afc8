"""Loads, repairs, packs and converts Agent Plugins packages, for the server and the command line.

    path -> search -> tree -> loader -> manifest, skills, servers -> package

A *tree* is a package's files, on disk or in memory, so a folder, an archive and an
install over UHP all get the same diagnostics. Each diagnostic cites one of `RULES`.
The command line uses only what this module and `uhpkit.plugins` export.
"""

from uhpkit._plugins.authoring import convert, init, pack
from uhpkit._plugins.model import Conversion, Validation
from uhpkit._plugins.repairs import fix
from uhpkit._plugins.rules import RULES
from uhpkit._plugins.search import Found, find_packages, find_skills, open_root
from uhpkit._plugins.selection import SETTINGS_FILE, Selection, find_settings

__all__ = [
    "RULES",
    "SETTINGS_FILE",
    "Conversion",
    "Found",
    "Selection",
    "Validation",
    "convert",
    "find_packages",
    "find_settings",
    "find_skills",
    "fix",
    "init",
    "open_root",
    "pack",
]
