"""From an exception to the message that a user sees."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import QgsProcessingException

from ..core.errors import TeleconnectError


def _message(error: Exception) -> str:
    """Empty for an error that no user can put right."""
    if isinstance(error, TeleconnectError):
        return str(error)
    if isinstance(error, MemoryError):
        return (
            "The computer ran out of memory. Lower the memory budget in Settings > Options > "
            "Processing > Providers > Teleconnect, or use a smaller area."
        )
    if isinstance(error, OSError):
        return (
            f"A file cannot be read or written ({error}). Check the path, your permissions and the "
            "disk's free space."
        )
    package = str(error.name).split(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    if package in ("scipy", "matplotlib"):
        return (
            f"This needs the Python package {package}. Install python3-{package} with OSGeo4W "
            "Setup on Windows or with the package manager on Linux, and restart QGIS."
        )
    return ""


@contextmanager
def as_messages() -> Iterator[None]:
    """Turn what a user can put right into a message with no traceback."""
    try:
        yield
    except Exception as error:
        if not (message := _message(error)):
            raise
        cause: BaseException | None = error
        while cause is not None:  # QGIS keeps the last error, whose frames hold data and open files
            traceback.clear_frames(cause.__traceback__)
            cause = cause.__context__
        raise QgsProcessingException(message) from None
