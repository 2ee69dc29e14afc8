"""Commands that fetch and unpack Debian packages, and change nothing on the machine."""

import re
from collections.abc import Sequence
from pathlib import Path

_UNPACK = """
set -e
mkdir -p "$1"
for file in "$0"/archives/*.deb; do
  dpkg-deb --fsys-tarfile "$file" | tar --extract --no-same-owner --directory "$1"
  dpkg-deb --show "$file"
done
"""
_SCRIPTS = """
for file in "$0"/archives/*.deb; do dpkg-deb --info "$file" postinst 2>/dev/null; done
"""
_LINK = """
cd "$0" || exit
add() {
  if [ -e ".$2" ] && [ ! -e ".$1" ] && [ ! -L ".$1" ]; then
    mkdir -p ".${1%/*}" && ln -sr ".$2" ".$1"
  fi
}
# A package's links expect its files and the machine's to be in one tree.
find . -lname '/*' -o -xtype l | while IFS= read -r link; do
  to=$(readlink "$link") place=${link#.}
  case $to in /*) ;; *) to=$(realpath -ms "${place%/*}/$to") ;; esac
  if [ -e ".$to" ]; then ln -sfnr ".$to" "$link"
  elif [ -e "$to" ]; then ln -sfn "$to" "$link"; fi
done
while [ $# -gt 0 ]; do add "$1" "$2"; shift 2; done
# Programs look for a library in a private folder by that folder's absolute path.
for file in usr/lib/*-linux-*/*/lib*.so* usr/lib/*/lib*.so*; do
  place=/${file%/*/*}/${file##*/}
  case ${file%/*} in */*-linux-*/*) ;; *-linux-*) continue ;; esac
  [ -e "$place" ] || add "$place" "/$file"
done
true
"""
_PATH = r"""["']?(/[\w./+-]+)["']?"""
_CHOICE = rf"\s+{_PATH}\s+\S+\s+{_PATH}"


def command(program: str, home: Path, *words: str) -> list[str]:
    (lists := home / "apt" / "lists").mkdir(parents=True, exist_ok=True)
    (lists.parent / "archives").mkdir(exist_ok=True)
    settings = (
        *(f"Dir::State::Lists={lists}", f"Dir::Cache={lists.parent}"),
        *("Debug::NoLocking=1", "Acquire::Languages=none", "Acquire::Retries=1"),
        # The sandbox has no other user to become.
        "APT::Sandbox::User=root",
        # Otherwise an unknown name is tried as a regular expression.
        "APT::Cmd::Pattern-Only=true",
    )
    return [program, "--quiet", *(f"--option={each}" for each in settings), *words]


def download(home: Path, specs: Sequence[str]) -> list[str]:
    options = ("--download-only", "--reinstall", "--no-install-recommends", "--yes")
    return command(
        "apt-get", home, "install", *options, "--allow-downgrades", "--", *specs
    )


def unpack(home: Path, target: Path) -> list[str]:
    """It prints the name and the version of each package."""
    return ["sh", "-c", _UNPACK, str(home / "apt"), str(target)]


def scripts(home: Path) -> list[str]:
    """It prints what the packages would run once they were unpacked."""
    return ["sh", "-c", _SCRIPTS, str(home / "apt")]


def clean(home: Path) -> list[str]:
    """apt's caches can hold its sources' logins, which later stages must not read."""
    return ["rm", "-rf", str(home / "apt")]


def link(target: Path, scripts: str) -> list[str]:
    """It makes the links that stand in for an installation at the root."""
    return ["sh", "-c", _LINK, str(target), *_alternatives(scripts)]


def _alternatives(scripts: str) -> list[str]:
    """Each link that is spelled out for update-alternatives, and its file; best first."""
    found = []
    for line in scripts.replace("\\\n", " ").splitlines():
        main = rf"^[^#]*update-alternatives\s.*--install{_CHOICE}\s+(-?\d+)"
        if choice := re.search(main, line):
            pairs = [choice.group(1, 2), *re.findall(f"--slave{_CHOICE}", line)]
            found += [(-int(choice[3]), pair) for pair in pairs]
    return [path for _, pair in sorted(found) for path in pair]
