"""Exceptions and warnings."""

import inspect
import warnings
from pathlib import Path

import grpc


class Error(Exception):
    """Something failed. If the server said so, the text is its message."""

    code = "UNKNOWN"  # the name of the gRPC status


class InvalidArgument(Error, ValueError):
    """The request is wrong, or past a limit."""

    code = "INVALID_ARGUMENT"


class NotFound(Error, LookupError):
    """There is no such site or cell."""

    code = "NOT_FOUND"


class FailedPrecondition(Error):
    """The site's state or the server's configuration forbids it."""

    code = "FAILED_PRECONDITION"


class Unauthenticated(Error):
    """The server wants a valid token."""

    code = "UNAUTHENTICATED"


class PermissionDenied(Error):
    """The token lacks the scope or the site."""

    code = "PERMISSION_DENIED"


class ResourceExhausted(Error):
    """The request is too large, or the server's memory or disk is full."""

    code = "RESOURCE_EXHAUSTED"


class Unavailable(Error):
    """The server or its store does not answer."""

    code = "UNAVAILABLE"


class Timeout(Error):
    """A call took longer than the timeout."""

    code = "DEADLINE_EXCEEDED"


class DataLoss(Error):
    """A stored block is damaged or missing."""

    code = "DATA_LOSS"


class ScoiiWarning(UserWarning):
    """The call worked, but perhaps not as meant: a label matches nothing, or rows were rejected."""


_BY_CODE = {kind.code: kind for kind in Error.__subclasses__()}


def from_status(failure: grpc.RpcError, server: str) -> Error:
    code, message = failure.code().name, failure.details()
    error = _BY_CODE.get(code, Error)(f"{server}: {message}" if code == "UNAVAILABLE" else message)
    error.code = code
    return error


def warn(message: str) -> None:
    """Points at the caller's own line, however deep in the package the cause was found."""
    frame, level = inspect.currentframe(), 1
    while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ScoiiWarning, stacklevel=level)
