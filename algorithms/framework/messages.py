"""From an exception to the message that a user sees."""

from __future__ import annotations

import re
import sys
import textwrap
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath

from qgis.core import QgsProcessingException

from ...core.errors import TeleconnectError, listing, replace_terms
from .parameters import NAMES, without_example

_PACKAGES = ("scipy", "matplotlib")
_OPTIONS = "Settings > Options > Processing"
_TERMS = {  # those of `core` that are not a parameter's name in lower case
    "preparation.method": "PREPROCESS",
    "workspace.budget_mb": f"{_OPTIONS} > Providers > Teleconnect",
    "workspace.folder": f"the temporary folder in {_OPTIONS}",
    "chosen_area": "REGION, MASK and EXTENT",
    "aggregation": "'Aggregate in time'",
    "index_aggregation": "PERIOD in 'Import climate index'",
    "importing": "'Import climate index'",
    "regridding": "'Regrid'",
    "stacking": "'Build stack'",
    "correlation_som": "'Correlation-map SOM'",
    "this_python": "QGIS's Python (on Windows, in the OSGeo4W Shell)",
}


def in_dialog_words(text: str, labels: Mapping[str, str] | None = None) -> str:
    """With the parameters' names, as scripts have them, and then the `labels` that dialogs show."""
    text = replace_terms(
        text, lambda term: _TERMS.get(term) or term.upper() * (term.upper() in NAMES)
    )
    named = dict.fromkeys(re.findall(r"(?<![\w'/.])[A-Z][A-Z_]+\b(?! \()", text))
    shown = [
        f"{name} is '{label}'"
        for name in named
        if (label := without_example((labels or {}).get(name, "")))
        and label.upper().replace(" ", "_") != name
    ]
    return f"{text} In the dialog, {listing(shown)}." if shown else text


def _unusable_package(error: Exception) -> str:
    """The package whose import raised the error, if one did.

    A broken build raises any kind of error, and seldom names its package, so the traceback tells.
    """
    importing = isinstance(error, ImportError)
    names = [
        str(frame.f_globals.get("__name__"))
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if importing or frame.f_code.co_name == "<module>"
    ]
    if isinstance(error, ImportError):
        names += [error.name or "", *PurePath(error.path or "").parts]
    return next((top for name in names if (top := name.split(".")[0]) in _PACKAGES), "")


def _package_remedy(package: str) -> str:
    if sys.platform == "darwin":  # the bundle is signed, and some have no pip
        return (
            "Some QGIS builds for macOS lack it or hold a broken copy. Install the newest QGIS "
            f"from qgis.org, or else conda-forge's qgis and {package}, and restart QGIS."
        )
    installer = "OSGeo4W Setup" if sys.platform == "win32" else "the package manager"
    return (
        f"Install or reinstall python3-{package} with {installer}, remove any copy of it or of "
        "numpy that pip added, and restart QGIS."
    )


def _message(error: Exception, labels: Mapping[str, str] | None) -> str:
    """Empty for an error that no user can put right."""
    if isinstance(error, TeleconnectError):
        return in_dialog_words(str(error), labels)
    if isinstance(error, MemoryError):
        return (
            "The computer ran out of memory. Lower the memory budget in Settings > Options > "
            "Processing > Providers > Teleconnect, or use a smaller area."
        )
    if package := _unusable_package(error):
        cause = textwrap.shorten(str(error), 400, placeholder=" …")
        return (
            f"This needs the Python package {package}, which cannot be loaded ({cause}). "
            f"{_package_remedy(package)}"
        )
    if isinstance(error, OSError):
        return (
            f"A file cannot be read or written ({error}). Check the path, your permissions and the "
            "disk's free space."
        )
    return ""


@contextmanager
def as_messages(labels: Mapping[str, str] | None = None) -> Iterator[None]:
    """Turn what a user can put right into a message with no traceback."""
    try:
        yield
    except Exception as error:
        if not (message := _message(error, labels)):
            raise
        cause: BaseException | None = error
        while cause is not None:  # QGIS keeps the last error, whose frames hold data and open files
            traceback.clear_frames(cause.__traceback__)
            link = cause.__traceback__
            while link is not None:  # in Python 3.11 a cleared frame still holds its closure
                link.tb_next, link = None, link.tb_next
            cause = cause.__context__
        raise QgsProcessingException(message) from None
