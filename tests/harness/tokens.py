"""Token files, and calls that bear a token."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .api import Stub
from .server import Server


def token(name: str) -> str:
    return f"{name}-0123456789abcdef"


def section(name: str, scopes: str, sites: str = "*", extra: str = "") -> str:
    return f"[{name}]\ntoken = {token(name)}\nscopes = {scopes}\nsites = {sites}\n{extra}\n"


def write_private(path: Path, text: str) -> Path:
    path.touch(0o600)
    path.write_text(text)
    return path


class Bearing:
    """A stub that sends a token."""

    def __init__(self, server: Server, name: str | None) -> None:
        self.stub = Stub(server.channel)
        self.metadata = [("authorization", f"Bearer {token(name)}")] if name else []

    def __getattr__(self, method: str) -> Callable[..., Any]:
        call = getattr(self.stub, method)
        return lambda request, timeout=60: call(request, timeout=timeout, metadata=self.metadata)
