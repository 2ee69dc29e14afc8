"""Runs the command line without what only POSIX has. Run it as a script."""

# These choose their POSIX parts by `sys.platform`, so they are imported beforehand.
import asyncio  # noqa: F401
import concurrent.futures.process
import concurrent.futures.thread  # noqa: F401
import os
import signal
import socket
import sys
import tempfile  # noqa: F401
import warnings

import platformdirs  # noqa: F401

MODULES = "fcntl grp pty pwd readline resource syslog termios tty uvloop"
NAMES = {
    os: """
        O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK chown fchmod fchown fork fwalk
        getegid geteuid getgid getpgid getuid killpg memfd_create mkfifo pread pwrite
        register_at_fork setsid statvfs sysconf wait wait4
    """,
    signal: "SIGALRM SIGCHLD SIGHUP SIGKILL SIGPIPE SIGQUIT SIGUSR1 SIGWINCH alarm",
    socket: "AF_UNIX",
}

if __name__ == "__main__":
    sys.modules.update(dict.fromkeys(MODULES.split()))
    for module, names in NAMES.items():
        for name in names.split():
            vars(module).pop(name, None)
    # With -X warn_default_encoding, this catches text read in the machine's code page.
    warnings.filterwarnings("ignore", category=EncodingWarning)
    warnings.filterwarnings("error", category=EncodingWarning, module="uhpkit")

    from uhpkit_cli.main import main

    main(prog_name="uhpkit")
