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


@contextmanager
def configured(**options: str) -> Iterator[None]:
    """GDAL options for this thread alone, for a while."""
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
    """Raise if GDAL reports a failure inside the block, whether or not it uses exceptions."""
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
    # Before GDAL 3.7 they cannot be turned off for one thread, but follow the last error.
    gdal.PushErrorHandler(lambda *_: gdal.ErrorReset())
    try:
        with osr.ExceptionMgr(False) if hasattr(osr, "ExceptionMgr") else nullcontext():
            yield
    finally:
        gdal.PopErrorHandler()


@contextmanager
def prints_diverted() -> Iterator[None]:
    """GDAL 3.6's GRIB decoder prints to standard output, where qgis_process writes its JSON.

    What it printed when QGIS itself opened the file is still in the buffer, and goes too.
    """
    if os.name != "posix" or int(gdal.VersionInfo()) >= 3_120_000:
        yield
        return
    with _DIVERTING:
        kept = os.dup(1)
        os.dup2(2, 1)
        try:
            yield
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(kept, 1)
            os.close(kept)


def reading(name: str) -> AbstractContextManager[None]:
    return guarded(
        f"'{name}' cannot be read", "If it is damaged or cut short, copy or download it again."
    )


def as_array(data: bytes | None, dtype: type | np.dtype) -> np.ndarray:
    """What a read gave, inside `guarded`. Some of GDAL's failures come with no message."""
    if data is None:
        raise RuntimeError("part of its data is missing or damaged")
    return np.frombuffer(data, dtype)
