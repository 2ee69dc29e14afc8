"""The stage of a build that unpacks Debian packages. It changes nothing on the machine."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from uhpkit._environments.building.context import BuildContext, BuildFailed
from uhpkit._environments.sandbox.registries import RegistryAccess
from uhpkit_api import models

FOLDER = "apt"
"""The folder of a version into which packages are unpacked."""

# Prints the name and the version of each package.
_UNPACK = """
set -e
mkdir -p "$1"
for file in "$0"/archives/*.deb; do
  dpkg-deb --fsys-tarfile "$file" | tar --extract --no-same-owner --directory "$1"
  dpkg-deb --show "$file"
done
"""
# Prints what the packages would run once they were unpacked.
_PRINT_SCRIPTS = """
for file in "$0"/archives/*.deb; do dpkg-deb --info "$file" postinst 2>/dev/null; done
"""
# Makes the links that stand in for an installation at the root.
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
_INSTALL_CHOICE = rf"^[^#]*update-alternatives\s.*--install{_CHOICE}\s+(-?\d+)"


async def install(
    context: BuildContext, specs: Sequence[str], access: RegistryAccess
) -> list[models.EnvironmentPackage]:
    """Download packages and those that they need, unpack them, and list them."""
    if not specs:
        return []
    context.begin_stage("system packages", "apt")
    spec = replace(context.sandbox, access=access).spec
    context = replace(context, spec=replace(spec, writable=context.spec.writable))
    apt_get = ["apt-get", *options(context.sandbox.home)]
    cache = str(context.sandbox.home / "apt")
    target = str(context.mount / FOLDER)

    await context.run("apt-get update", [*apt_get, "update"])
    flags = ("--download-only", "--reinstall", "--no-install-recommends", "--yes")
    download = [*apt_get, "install", *flags, "--allow-downgrades", "--", *specs]
    await context.run("apt-get install", download)
    unpacked = await context.capture(["sh", "-c", _UNPACK, cache, target])
    context.log.write_line(unpacked.stdout + unpacked.stderr)
    if unpacked.status:
        raise BuildFailed("The system packages could not be unpacked; see the log.")
    scripts = (await context.capture(["sh", "-c", _PRINT_SCRIPTS, cache])).stdout
    await context.run("linking", ["sh", "-c", _LINK, target, *_alternatives(scripts)])
    # apt's caches can hold its sources' logins, which later stages must not read.
    await context.run("rm", ["rm", "-rf", cache])
    rows = (line.partition("\t") for line in unpacked.stdout.splitlines())
    return [
        models.EnvironmentPackage(manager="apt", name=name, version=version)
        for name, _, version in rows
    ]


def options(home: Path) -> list[str]:
    """Make folders for apt's state in `home`, and return the options that use them."""
    cache = home / "apt"
    (cache / "lists").mkdir(parents=True, exist_ok=True)
    (cache / "archives").mkdir(exist_ok=True)
    return [
        "--quiet",
        f"--option=Dir::State::Lists={cache / 'lists'}",
        f"--option=Dir::Cache={cache}",
        "--option=Debug::NoLocking=1",
        "--option=Acquire::Languages=none",
        "--option=Acquire::Retries=1",
        # The sandbox has no other user to become.
        "--option=APT::Sandbox::User=root",
        # Otherwise an unknown name is tried as a regular expression.
        "--option=APT::Cmd::Pattern-Only=true",
    ]


def _alternatives(scripts: str) -> list[str]:
    """Return each link that scripts give update-alternatives, then its file; best first."""
    found = []
    for line in scripts.replace("\\\n", " ").splitlines():
        choice = re.search(_INSTALL_CHOICE, line)
        if choice:
            priority = int(choice[3])
            pairs = [choice.group(1, 2), *re.findall(f"--slave{_CHOICE}", line)]
            found += [(-priority, pair) for pair in pairs]
    return [path for _, pair in sorted(found) for path in pair]
