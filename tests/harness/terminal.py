"""What a command shows on a terminal."""

import os
import pty
import tty
from contextlib import suppress

from .server import Server


def on_terminal(server: Server, *arguments: object) -> str:
    """Its standard output, which must fit in the terminal's buffer."""
    screen, device = pty.openpty()
    tty.setraw(device)
    with os.fdopen(screen, "rb", buffering=0) as reader:
        try:
            server.scoii(*arguments, stdout=device)
        finally:
            os.close(device)
        shown = b""
        with suppress(OSError):  # Linux reports the end as an error
            while data := reader.read(4096):
                shown += data
    return shown.decode()
