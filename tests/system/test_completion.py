"""The documented lines give each real shell completion of commands and options."""

import os
import re
import shutil

import pytest

from tests.support import ROOT
from tests.support.processes import UHPKIT
from tests.support.terminals import on_terminal

PAGE = (ROOT / "docs" / "client-commands.md").read_text()
# For each shell: its arguments, and what a person's own start-up file would have done.
SHELLS = {
    "bash": (["--norc", "--noprofile"], "true"),
    "zsh": (["-f"], "autoload -U compinit; compinit -u"),
    "fish": (["--no-config"], "true"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_and_choices(shell, tmp_path):
    program = shutil.which(shell)
    assert program, f"install {shell}"
    arguments, preamble = SHELLS[shell]
    [line] = re.findall(
        rf"^(.*_UHPKIT_COMPLETE={shell}_source.*?) +#", PAGE, re.MULTILINE
    )
    # This stands in for the command, and says what it was finally run with.
    (stand_in := tmp_path / "uhpkit").write_text(
        f'#!/bin/sh\n[ -n "$_UHPKIT_COMPLETE" ] && exec {UHPKIT}\necho "ran <$*>"\n'
    )
    stand_in.chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.defpath}"
    env = {"PATH": path, "HOME": str(tmp_path), "TERM": "dumb", "LANG": "C.UTF-8"}
    with on_terminal(*arguments, program=program, env=env, cwd=tmp_path) as terminal:
        terminal.type_after("", f"{preamble}; {line}; uhpkit ready\n")
        terminal.type_after("ran <ready>", "uhpkit harn\tupd\tX --uns\ttim\t\n")
        terminal.expect("ran <harnesses update X --unset timeout>")
        terminal.type_after("", "uhpkit plugin ins\t--harn\t\n")
        terminal.expect("ran <plugin install --harness>")
