"""A workspace's `.gitignore` files mean what they mean to git, within safe bounds."""

import os
import random
import subprocess

import pytest

from uhpkit._util import walking
from uhpkit._util.gitignore import Gitignore

FILES = ["a.log", "b", "src/a.log", "src/b", "src/out/b", "src/out/c.py", "out/x/b"]
GLOBS = [
    *("*", "**", "*/", "/*", "/**", "**/*", "*.log", "/a.log", "b", "/b", "b/", "[ab]"),
    *("out", "out/", "/out", "src", "/src/", "src/*", "src/**", "src/**/", "src/out"),
    *("**/out", "**/out/b", "**/out/**", "src/**/b", "*/b", "?.py", "#b", "b  ", "["),
]


def excluded(workspace):
    gitignore = Gitignore(lambda path: walking.open_plain(workspace, path))
    return [path for path in FILES if gitignore.excludes(path)]


def test_random_rules_agree_with_git(tmp_path):
    for path in FILES:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    options = {"cwd": tmp_path, "env": {"PATH": os.environ["PATH"]}, "text": True}
    subprocess.run(["git", "init", "-q"], check=True, **options)
    chance = random.Random(0)
    for _ in range(200):
        rules = {}
        for folder, count in ((".", 4), ("src", 2)):
            globs = chance.sample(GLOBS, chance.randint(0, count))
            rules[folder] = [chance.choice(["", "", "!"]) + each for each in globs]
            (tmp_path / folder / ".gitignore").write_text("\n".join(rules[folder]))
        command = ["git", "ls-files", "--others", "--exclude-standard"]
        kept = subprocess.check_output(command, **options).split()
        assert excluded(tmp_path) == [p for p in FILES if p not in kept], rules


@pytest.mark.parametrize("make", [os.symlink, os.link, lambda _, to: os.mkfifo(to)])
def test_only_a_plain_file_is_read(tmp_path, make):
    (tmp_path / "elsewhere").write_text("*")
    make(tmp_path / "elsewhere", tmp_path / ".gitignore")
    assert excluded(tmp_path) == []


@pytest.mark.parametrize(
    "beyond",
    [b"*a*.*l*o*g", b"#" * 70_000 + b"\n*.log", b"\xff\\\n[z-a]\n!\n/"],
    ids=["wildcards", "size", "malformed"],
)
def test_a_rule_past_a_bound_is_left_out_and_the_rest_apply(tmp_path, beyond):
    (tmp_path / ".gitignore").write_bytes(b"\xef\xbb\xbf/b\r\n" + beyond)
    assert excluded(tmp_path) == ["b"]
