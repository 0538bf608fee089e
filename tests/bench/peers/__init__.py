"""What a user would pick instead. The peers get the easier job: docs/testing.md lists how."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from typing import Any

from .peer import Input, Peer

__all__ = ["Input", "Peer", "in_a_new_process"]


def _call(name: str, given: Input, action: Callable) -> tuple[Any, float]:
    peer = getattr(import_module(f".{name.lower()}", __name__), name)(given)
    try:
        return action(peer), peer.peak_memory()
    finally:
        peer.close()


def in_a_new_process(name: str, given: Input, action: Callable) -> tuple[Any, float]:
    """Opens the peer afresh for `action(peer)`. Returns that and its peak MiB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call, name, given, action).result()
