"""Saving figures so that their text stays text."""

from __future__ import annotations

from typing import IO

from matplotlib import rcParams
from matplotlib.figure import Figure

# matplotlib takes these only from its global settings. Journals refuse its usual Type 3 fonts.
_SETTINGS = {
    "svg.fonttype": "none",
    "svg.image_inline": True,
    "pdf.fonttype": 42,
    "pdf.use14corefonts": False,
    "text.hinting": "no_hinting",  # which widens a small image's text past its box
    "savefig.bbox": None,
    "savefig.transparent": False,
}
_METADATA = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}


def save(figure: Figure, target: str | IO[bytes], kind: str) -> None:
    """Write a figure as the `kind` 'pdf', 'svg' or 'png'.

    The global settings that this needs hold only while it writes. They are restored one by one,
    as `rc_context` would also undo whatever else another thread sets meanwhile.
    """
    previous = {key: rcParams[key] for key, value in _SETTINGS.items() if rcParams[key] != value}
    rcParams.update({key: _SETTINGS[key] for key in previous})
    try:
        figure.savefig(
            target, format=kind, dpi=figure.dpi, facecolor="white", metadata=_METADATA.get(kind)
        )
    finally:
        rcParams.update(previous)
