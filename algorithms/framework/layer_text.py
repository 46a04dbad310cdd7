"""A result's facts and warnings as its layer's abstract, for the tooltip and the Information page.

A QML style cannot hold an abstract, so it is written when the layer is loaded.
"""

from __future__ import annotations

import re

from qgis.core import QgsMapLayer

from ...results.description import Description
from ...results.facts import Facts, facts_of

# It ends our part of an abstract. What a user writes after it is kept.
_LAST_LINE = "Made with Teleconnect."
_TAG_START = re.compile(r"<(?=[A-Za-z/!?])")
(_WARNING_START,) = Facts(warnings=[""]).lines()


def describe_layer(layer: QgsMapLayer, description: Description, band_name: str = "") -> None:
    """Put a result's facts in a layer's abstract, in place of any that were put there before.

    band_name: that of the band on view. Its facts are added where they are not the whole result's.
    """
    lines = _lines(description, band_name)
    before, last_line, after = layer.metadata().abstract().partition(_LAST_LINE)
    if not lines and not last_line:
        return
    users_text = after if last_line else before
    abstract = "\n".join([*lines, _LAST_LINE, users_text.strip()]).strip()
    if abstract != layer.metadata().abstract():
        _set_abstract(layer, abstract)


def warnings_of(layer: QgsMapLayer) -> list[str]:
    """The warnings that `describe_layer` gave a layer. A project keeps them with the abstract."""
    our_text, last_line, _ = layer.metadata().abstract().partition(_LAST_LINE)
    if not last_line:
        return []
    warning_lines = [line for line in our_text.splitlines() if line.startswith(_WARNING_START)]
    return [line.removeprefix(_WARNING_START) for line in warning_lines]


def _lines(description: Description, band_name: str) -> list[str]:
    lines = facts_of(description).lines()
    for line in facts_of(description, band_name).lines():
        if line not in lines:
            lines.append(f"{line} (in the band on view)")
    if description.note:
        lines.append(description.note)
    # QGIS puts an abstract in its Information page as HTML, but in a tooltip as plain text.
    without_tags = [_TAG_START.sub("‹", line) for line in lines]
    return [" ".join(line.splitlines()) for line in without_tags]


def _set_abstract(layer: QgsMapLayer, abstract: str) -> None:
    metadata = layer.metadata()
    metadata.setAbstract(abstract)
    layer.setMetadata(metadata)
    if not hasattr(layer.serverProperties(), "setAbstract"):
        # Before QGIS 3.38 the layer has a second abstract, and its tooltip shows that one.
        layer.setAbstract(abstract)
