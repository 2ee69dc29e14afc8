"""Commands that fetch and unpack Debian packages, and change nothing on the machine."""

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
