"""Finding parts of a project's XML as it is saved, so that temporary things can be left out."""

from __future__ import annotations

from qgis.PyQt.QtXml import QDomDocument, QDomElement


def elements_with_tag(parent: QDomDocument | QDomElement, tag: str) -> list[QDomElement]:
    """List the descendants with a tag. Unlike Qt's list, it stays the same if one is removed."""
    nodes = parent.elementsByTagName(tag)
    return [nodes.at(index).toElement() for index in range(nodes.count())]


def layer_tree_entries(document: QDomDocument) -> list[QDomElement]:
    """List the layers' entries in the Layers panel. Each has its layer's id as attribute 'id'."""
    return elements_with_tag(document, "layer-tree-layer")
