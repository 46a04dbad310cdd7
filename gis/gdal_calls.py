"""GDAL's failures as our errors, without changing its process-wide settings."""

from __future__ import annotations

import ctypes
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np
from osgeo import gdal, osr

from ..core.errors import TeleconnectError

_DIVERTING = threading.RLock()
_GDAL_3_12 = 3_120_000  # as `gdal.VersionInfo` gives it
_STDOUT = 1
_STDERR = 2


@contextmanager
def configured(**options: str) -> Iterator[None]:
    """Set GDAL's configuration options inside the block, for this thread alone."""
    before = {name: gdal.GetThreadLocalConfigOption(name, None) for name in options}
    for name, value in options.items():
        gdal.SetThreadLocalConfigOption(name, value)
    try:
        yield
    finally:
        for name, value in before.items():
            gdal.SetThreadLocalConfigOption(name, value)


@contextmanager
def guarded(failure: str, remedy: str) -> Iterator[None]:
    """Raise if GDAL reports a failure inside the block, whether or not it uses exceptions.

    Processing turns GDAL's exceptions on, and a bare script has them off. Either way the error is
    a `TeleconnectError` that reads "`failure` (GDAL's first reason). `remedy`".
    """
    reasons: list[str] = []

    def collect(level: int, _: int, message: str) -> None:
        if level >= gdal.CE_Failure:
            reasons.append(message)

    gdal.PushErrorHandler(collect)
    try:
        # Listing the folder on every open would make many files cost the square of their number.
        with configured(GDAL_DISABLE_READDIR_ON_OPEN="TRUE"):
            yield
    except RuntimeError as error:
        reasons.append(str(error))
    except (AttributeError, TypeError, ValueError):
        if not reasons:  # with reasons, this came from using the None that GDAL returned
            raise
    finally:
        gdal.PopErrorHandler()
    if reasons:
        raise TeleconnectError(f"{failure} ({reasons[0].strip()}). {remedy}")


@contextmanager
def tolerant() -> Iterator[None]:
    """Let a transformation go on past points that fail, whether or not GDAL uses exceptions."""
    # Before GDAL 3.7, exceptions cannot be turned off for one thread, but follow the last error.
    gdal.PushErrorHandler(lambda *_: gdal.ErrorReset())
    try:
        with osr.ExceptionMgr(False) if hasattr(osr, "ExceptionMgr") else nullcontext():
            yield
    finally:
        gdal.PopErrorHandler()


@contextmanager
def prints_diverted() -> Iterator[None]:
    """Send whatever C code prints inside the block to standard error.

    GDAL 3.6's GRIB decoder prints to standard output, where qgis_process writes its JSON. What it
    printed when QGIS itself opened the file is still in the buffer, and is diverted too.
    """
    if os.name != "posix" or int(gdal.VersionInfo()) >= _GDAL_3_12:
        yield
        return
    with _DIVERTING:
        original_stdout = os.dup(_STDOUT)
        os.dup2(_STDERR, _STDOUT)
        try:
            yield
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(original_stdout, _STDOUT)
            os.close(original_stdout)


def reading(name: str) -> AbstractContextManager[None]:
    """Return a `guarded` block whose error says that the file called `name` cannot be read."""
    return guarded(
        f"'{name}' cannot be read", "If it is damaged or cut short, copy or download it again."
    )


def as_array(data: bytes | None, dtype: type | np.dtype) -> np.ndarray:
    """View the bytes of a GDAL read as a flat array. Call it inside `guarded`.

    Some of GDAL's failures come with no message, and show only in that the read returns None.
    """
    if data is None:
        raise RuntimeError("part of its data is missing or damaged")
    return np.frombuffer(data, dtype)
