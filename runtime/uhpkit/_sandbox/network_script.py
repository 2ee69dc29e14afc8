"""Opens the proxy's ports in a sandbox's network, and then becomes the program.

`listen FD PORTS COMMAND...` runs inside the sandbox. It sends the listening sockets to the
server over the descriptor FD, and keeps neither. Each of the program's variables comes with
a prefix, so that none, such as LD_PRELOAD, acts before that is done.

`connect FD NAME COMMAND...` runs before bubblewrap, if the server does not start that itself.
It makes FD a connection to the server.

Every program waits for this, so it imports as little as it can.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import errno
import os
import sys

PREFIX = "UHPKIT_FOR_PROGRAM_"
BACKLOG = 1024


def send_listeners(descriptor: int, ports: str) -> None:
    """Listen on each ADDRESS:PORT, and give the sockets to the server."""
    listeners = []
    for each in ports.split(","):
        address, _, port = each.rpartition(":")
        listener = _socket.socket(
            _socket.AF_INET6 if ":" in address else _socket.AF_INET
        )
        listener.bind((address, int(port)))
        listener.listen(BACKLOG)
        listeners.append(listener)
    numbers = b"".join(each.fileno().to_bytes(4, sys.byteorder) for each in listeners)
    server = _socket.socket(fileno=descriptor)
    server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, numbers)])
    server.close()


def connect(descriptor: int, name: str) -> None:
    """Connect a descriptor to the server's abstract socket of this name."""
    server = _socket.socket(_socket.AF_UNIX)
    server.connect(f"\0{name}")
    os.dup2(server.detach(), descriptor)
    os.set_inheritable(descriptor, True)


def become(command: list[str], env: dict[str, str]) -> None:
    """Run a command in place of this process, as bubblewrap would have."""
    for ignored_by_python in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(ignored_by_python, _signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, env)
    except OSError as error:
        if error.errno == errno.ENOEXEC:  # A script with no `#!` line.
            os.execve("/bin/sh", ["sh", "-c", 'exec "$@"', "sh", *command], env)
        sys.exit(f"execvp {command[0]}: {error.strerror}")


if __name__ == "__main__":
    action, number, argument, *words = sys.argv[1:]
    if action == "connect":
        connect(int(number), argument)
        become(words, dict(os.environ))
    else:
        send_listeners(int(number), argument)
        given = {
            k[len(PREFIX) :]: v for k, v in os.environ.items() if k.startswith(PREFIX)
        }
        become(words, given | {"PWD": os.environ["PWD"]})
