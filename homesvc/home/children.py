"""Work in a process of its own, which can be killed whatever state it is in."""

import socket
import subprocess
import sys
from multiprocessing.connection import Connection


class Child:
    """Runs a module, which finds the other end of `connection` with `connect_to_parent`."""

    def __init__(self, module: str, *arguments: str, quiet: bool = False) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                # -P: a stray file in the working folder must not stand in for a library.
                [sys.executable, "-P", "-m", module, *arguments],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL if quiet else None,
                # Ctrl-C is for the parent, which ends its children itself.
                process_group=0,
            )
        self.connection = Connection(ours.detach())

    def kill(self) -> None:
        """Safe from any thread. Whoever is reading the connection sees it end."""
        self._process.kill()
        self._process.wait()

    def __enter__(self) -> Child:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self.connection.close()


def connect_to_parent() -> Connection:
    return Connection(sys.stdin.fileno())
