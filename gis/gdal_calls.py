"""GDAL's failures as our errors, without changing its process-wide settings."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from osgeo import gdal

from ..core.errors import TeleconnectError

# Listing the folder on every open would make a folder of files cost the square of their number.
_OPTIONS = {"GDAL_DISABLE_READDIR_ON_OPEN": "TRUE"}


@contextmanager
def guarded(failure: str, remedy: str) -> Iterator[None]:
    """Raise if GDAL reports a failure inside the block, whether or not it uses exceptions."""
    reasons: list[str] = []

    def collect(level: int, _: int, message: str) -> None:
        if level >= gdal.CE_Failure:
            reasons.append(message)

    before = {name: gdal.GetThreadLocalConfigOption(name, None) for name in _OPTIONS}
    for name, value in _OPTIONS.items():
        gdal.SetThreadLocalConfigOption(name, value)
    gdal.PushErrorHandler(collect)
    try:
        yield
    except RuntimeError as error:
        reasons.append(str(error))
    except (AttributeError, TypeError, ValueError):
        if not reasons:  # with reasons, this came from using the None that GDAL returned
            raise
    finally:
        gdal.PopErrorHandler()
        for name, value in before.items():
            gdal.SetThreadLocalConfigOption(name, value)
    if reasons:
        raise TeleconnectError(f"{failure} ({reasons[0].strip()}). {remedy}")


def reading(name: str) -> AbstractContextManager[None]:
    return guarded(
        f"'{name}' cannot be read", "If it is damaged or cut short, copy or download it again."
    )
