"""Loads, repairs and packs Agent Plugins packages, for the server and the command line.

    path -> search -> tree -> loader -> manifest, skills, servers -> package

A *tree* is a package's files, on disk or in memory, so a folder, an archive and an
install over UHP all get the same diagnostics. Each diagnostic cites one of `RULES`.
The command line uses only what this module and `uhpkit.plugins` export.
"""

from uhpkit._plugins.authoring import fix, init, pack
from uhpkit._plugins.model import Validation
from uhpkit._plugins.rules import RULES
from uhpkit._plugins.search import find_roots, open_root

__all__ = ["RULES", "Validation", "find_roots", "fix", "init", "open_root", "pack"]
