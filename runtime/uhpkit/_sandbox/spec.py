"""What a sandboxed program sees, and how bubblewrap is told so."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "nix/store")
# Not all of /etc: that is where a machine keeps its secrets.
_CONFIGURATION = (
    *("alternatives", "ld.so.cache", "localtime", "os-release", "passwd", "group"),
    *("hosts", "resolv.conf", "nsswitch.conf", "protocols", "services", "mime.types"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "fonts"),
    *("pki/tls/certs", "pki/ca-trust", "crypto-policies", "java-*"),
)
_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts"),
    *("--unshare-cgroup-try", "--cap-drop", "ALL", "--die-with-parent"),
    *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"),
    # A server that runs as root owns the kernel's settings, even with no capability.
    *("--ro-bind", "/proc/sys", "/proc/sys"),
)
_USUAL_PROGRAMS = ("/usr/local/bin", "/usr/bin", "/bin")


@dataclass(frozen=True, kw_only=True)
class SandboxSpec:
    cwd: Path
    env: Mapping[str, str] = field(default_factory=dict)
    shown: Sequence[Path] = ()
    """The operator's paths, read-only."""
    hidden: Sequence[Path] = ()
    """Paths that stay out of sight, even inside shown ones."""
    readable: Mapping[Path, Path] = field(default_factory=dict)
    """Our own folders, by where they appear. Any that is absent is left out."""
    writable: Mapping[Path, Path] = field(default_factory=dict)
    leading: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Folders that come first in variables such as PATH."""

    def showing(self, paths: Sequence[Path], env: Mapping[str, str]) -> "SandboxSpec":
        return replace(self, shown=[*self.shown, *paths], env={**self.env, **env})

    def variables(self, *, is_isolated: bool) -> dict[str, str]:
        folders = [*filter(os.path.isabs, os.get_exec_path()), *_USUAL_PROGRAMS]
        visible = [f for f in folders if not is_isolated or self._shows(Path(f))]
        values = {"PATH": ":".join(dict.fromkeys(visible)), "LANG": "C.UTF-8"}
        values |= self.env
        for name, first in self.leading.items():
            values[name] = ":".join(filter(None, [*first, values.get(name)]))
        return values

    def _shows(self, path: Path) -> bool:
        roots = [*self.shown, *(Path("/", name) for name in _SYSTEM)]
        return any(path.is_relative_to(root) for root in roots)

    def bubblewrap_options(self) -> list[str]:
        return [str(each) for option in self._options() for each in option]

    def _options(self) -> Iterator[Sequence[object]]:
        yield _ISOLATION
        yield from _system()
        shown = _outermost(self.shown)
        yield from (("--ro-bind-try", path, path) for path in shown)
        covered = []
        for secret in self.hidden:
            for place in _appearances(secret, shown):
                if secret.is_dir():
                    covered.append(place)
                    yield "--tmpfs", place
                elif secret.exists():
                    yield "--ro-bind", os.devnull, place
        yield from (("--ro-bind-try", s, at) for at, s in self.readable.items())
        yield from (("--bind-try", s, at) for at, s in self.writable.items())
        yield from (("--remount-ro", place) for place in (*covered, "/"))
        yield "--chdir", self.cwd, "--clearenv"
        # Never bubblewrap's own environment, where LD_PRELOAD would act outside.
        for name, value in self.variables(is_isolated=True).items():
            yield "--setenv", name, value


@cache
def _system() -> Sequence[Sequence[object]]:
    options: list[Sequence[object]] = []
    for path in (Path("/", name) for name in _SYSTEM):
        if path.is_symlink():
            options.append(("--symlink", path.readlink(), path))
        elif path.exists():
            options.append(("--ro-bind", path, path))
    found = (path for name in _CONFIGURATION for path in Path("/etc").glob(name))
    options += [("--ro-bind-try", path, path) for path in found]
    if os.geteuid() == 0 and (trigger := Path("/proc/sysrq-trigger")).exists():
        options.append(("--ro-bind", trigger, trigger))
    return options


def _outermost(paths: Sequence[Path]) -> list[Path]:
    """bubblewrap cannot mount on a link, and what is inside a mount needs none."""
    kept = [Path("/", name) for name in _SYSTEM]
    for path in sorted(paths):
        if not any(path.is_relative_to(outer) for outer in kept):
            kept.append(path)
    return kept[len(_SYSTEM) :]


def _appearances(secret: Path, shown: Sequence[Path]) -> set[Path]:
    """Its own place, and each other one that a link gives it."""
    places = {secret} if secret.is_dir() else set()
    for path in (*shown, Path("/usr")):
        if secret.is_relative_to(real := path.resolve()):
            places.add(path / secret.relative_to(real))
    return places
