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
_ALSO_WORDS = ("SOM",)  # names of parameters that a text uses as the method's name
# A word in capitals that is not part of a path or a quotation, and has no label after it already.
_PARAMETER_NAME = re.compile(r"(?<![\w'/.])[A-Z][A-Z_]+\b(?! \()")
_LONGEST_CAUSE = 400  # characters


@contextmanager
def as_messages(labels: Mapping[str, str] | None = None) -> Iterator[None]:
    """Turn an error that a user can put right into a message with no traceback.

    labels: the dialog's label for each parameter's name.
    """
    try:
        yield
    except Exception as error:
        message = _message(error, labels)
        if not message:
            raise
        _release_frames(error)
        raise QgsProcessingException(message) from None


def in_dialog_words(text: str, labels: Mapping[str, str] | None = None) -> str:
    """Word a message from `core` for QGIS.

    Its backticked terms become the parameters' names, as scripts have them. A last sentence then
    gives the `labels` that the dialog shows for those names, where they differ.
    """
    text = replace_terms(text, _term_in_qgis)
    labels = labels or {}
    explanations = []
    for name in dict.fromkeys(_PARAMETER_NAME.findall(text)):
        label = without_example(labels.get(name, ""))
        label_as_name = label.upper().replace(" ", "_")
        if label and label_as_name != name:
            explanations.append(f"{name} is '{label}'")
    if not explanations:
        return text
    return f"{text} In the dialog, {listing(explanations)}."


def labelled(text: str, labels: Mapping[str, str]) -> str:
    """Replace the names of parameters by their `labels`, for those who never see the names.

    >>> labelled("Use DETREND on the SOM (DETREND).", {"DETREND": "Remove trends", "SOM": "File"})
    "Use 'Remove trends' on the SOM ('Remove trends')."
    """

    def label(match: re.Match[str]) -> str:
        name = match[0]
        return f"'{labels[name]}'" if name in labels and name not in _ALSO_WORDS else name

    return _PARAMETER_NAME.sub(label, text)


def _term_in_qgis(term: str) -> str:
    """Return what QGIS's users call one of `core`'s terms, or nothing if it is not known."""
    if term in _TERMS:
        return _TERMS[term]
    name = term.upper()
    return name if name in NAMES else ""


def _message(error: Exception, labels: Mapping[str, str] | None) -> str:
    """Return an error's cause and remedy, or nothing if no user can put it right."""
    if isinstance(error, TeleconnectError):
        return in_dialog_words(str(error), labels)
    if isinstance(error, MemoryError):
        return (
            "The computer ran out of memory. Lower the memory budget in Settings > Options > "
            "Processing > Providers > Teleconnect, or use a smaller area."
        )
    package = _unusable_package(error)
    if package:
        cause = textwrap.shorten(str(error), _LONGEST_CAUSE, placeholder=" …")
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


def _unusable_package(error: Exception) -> str:
    """Return the package whose import raised the error, if one did.

    A broken build raises any kind of error, and seldom names its package, so the traceback tells.
    """
    modules = []
    for frame, _ in traceback.walk_tb(error.__traceback__):
        is_being_imported = frame.f_code.co_name == "<module>"
        if is_being_imported or isinstance(error, ImportError):
            modules.append(str(frame.f_globals.get("__name__")))
    if isinstance(error, ImportError):
        modules.append(error.name or "")
        modules += PurePath(error.path or "").parts

    for module in modules:
        package = module.split(".")[0]
        if package in _PACKAGES:
            return package
    return ""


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


def _release_frames(error: BaseException | None) -> None:
    """Empty the stack frames of an error, and of the errors that led to it.

    QGIS keeps the last error, whose frames would hold on to data and open files.
    """
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        # In Python 3.11 a cleared frame still holds its closure, so the frames are unlinked too.
        link = error.__traceback__
        while link is not None:
            next_link = link.tb_next
            link.tb_next = None
            link = next_link
        error = error.__context__
