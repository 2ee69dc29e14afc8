"""Says why there is no sandbox on this machine, and how to get one."""

import os
import sys
from pathlib import Path

_GUIDE = "uhpkit's docs/installing.md"
_APPARMOR = "kernel.apparmor_restrict_unprivileged_userns"
_CONTAINER_MARKS = (".dockerenv", "run/.containerenv", "var/run/secrets/kubernetes.io")
# Each setting that turns user namespaces off when it is 0, with a value that will do.
_NAMESPACE_SWITCHES = {
    "user.max_user_namespaces": 15000,
    "kernel.unprivileged_userns_clone": 1,
}


def why_missing() -> str:
    """Explain why bubblewrap was not found."""
    if sys.platform != "linux":
        return "bubblewrap needs Linux"
    return "bwrap is not on PATH. Install it, as with `sudo apt install bubblewrap`"


def why_failing(error_output: str, root: Path = Path("/")) -> str:
    """Explain a failure of bubblewrap, with the remedies that suit this machine.

    `root` is where the machine's /proc and the marks of a container are.
    """
    remedies = _remedies(error_output, root) or [f"See what it needs in {_GUIDE}"]
    return ". ".join([f"bubblewrap does not work ({error_output})", *remedies])


def _remedies(error_output: str, root: Path) -> list[str]:
    if "Unknown option" in error_output:
        return ["Install bubblewrap 0.5 or later"]
    in_container = any(os.path.exists(root / mark) for mark in _CONTAINER_MARKS)
    where = " on the host" if in_container else ""
    # bubblewrap's words are much the same for all of these, and several can hold at once.
    remedies = [
        f"User namespaces are turned off: run `sudo sysctl {name}={value}`{where}"
        for name, value in _NAMESPACE_SWITCHES.items()
        if _kernel_setting(name, root) == "0"
    ]
    if in_container:
        remedies.append(
            "A container needs `--security-opt seccomp=unconfined --security-opt "
            "systempaths=unconfined --security-opt apparmor=unconfined`"
        )
    if _kernel_setting(_APPARMOR, root) == "1":
        remedies.append(
            f"AppArmor restricts user namespaces: load the profile in {_GUIDE}{where}, "
            f"or lift that for every program with `sudo sysctl {_APPARMOR}=0`"
        )
    return remedies


def _kernel_setting(name: str, root: Path) -> str | None:
    try:
        return root.joinpath("proc", "sys", *name.split(".")).read_text().strip()
    except OSError:
        return None
