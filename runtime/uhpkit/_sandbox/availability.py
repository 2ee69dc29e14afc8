"""Whether this machine has the sandbox that a server's settings ask for."""

import logging
import shutil

from uhpkit._sandbox import bubblewrap, kernel_limits
from uhpkit._sandbox.limits import SandboxLimits
from uhpkit._settings import Settings
from uhpkit_api.errors import UHPError

log = logging.getLogger("uhpkit")


class NoSandbox(UHPError):
    """A program must run in the sandbox, and this machine has none."""

    def __init__(self, problem: str) -> None:
        super().__init__(
            f"there is no sandbox here: {problem}. To run programs with all of your "
            "rights instead, pass --no-sandbox (the setting sandbox = false)"
        )


def _problem(settings: Settings) -> str | None:
    if not settings.sandbox:
        return None
    own_network = settings.sandbox_network == "allowlist"
    return bubblewrap.probe(shutil.which("bwrap"), own_network=own_network)


def is_usable(settings: Settings) -> bool:
    """Whether the sandbox is turned on, and works on this machine."""
    return settings.sandbox and not _problem(settings)


def require(settings: Settings) -> None:
    """Raise `NoSandbox` if the sandbox is turned on, and does not work."""
    problem = _problem(settings)
    if problem:
        raise NoSandbox(problem)


def warn_if_missing(settings: Settings) -> None:
    """Log what is turned off for want of a sandbox. Python harnesses need none."""
    problem = _problem(settings)
    if problem:
        features = "Environments and plugins' stdio servers"
        log.warning("%s are off, as there is no sandbox here: %s", features, problem)
    if settings.sandbox_network == "shared" and settings.sandbox_hosts:
        log.warning(
            'sandbox_hosts restricts nothing without sandbox_network = "allowlist"'
        )
    elif settings.sandbox_network == "allowlist" and not settings.sandbox:
        log.warning(
            "With no sandbox, sandbox_network is not enforced: programs reach all that "
            "the server does, and agents can read their model's key"
        )
    program = shutil.which("bwrap")
    everyone = map(SandboxLimits.of, (settings, *settings.principals.values()))
    in_use = dict.fromkeys(name for each in everyone for name in each.settings())
    if problem or not settings.sandbox or not program:
        if in_use:
            names = ", ".join(in_use)
            log.warning("With no sandbox, these limits are not enforced: %s", names)
    elif "max_sandbox_tmp_bytes" in in_use and not kernel_limits.can_forbid_mounts(
        program
    ):
        log.warning(
            "max_sandbox_tmp_bytes does not cover a tmpfs that a program mounts itself, "
            "as bubblewrap's --disable-userns does not work here. It needs version 0.8"
        )
