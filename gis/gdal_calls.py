"""GDAL's failures as our errors, without changing its process-wide settings."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np
from osgeo import gdal

from ..core.errors import TeleconnectError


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


def reading(name: str) -> AbstractContextManager[None]:
    return guarded(
        f"'{name}' cannot be read", "If it is damaged or cut short, copy or download it again."
    )


def as_array(data: bytes | None, dtype: type | np.dtype) -> np.ndarray:
    """What a read gave, inside `guarded`. Some of GDAL's failures come with no message."""
    if data is None:
        raise RuntimeError("part of its data is missing or damaged")
    return np.frombuffer(data, dtype)
