"""Taking in the layers that QGIS has loaded for a new run."""

from __future__ import annotations

from qgis.core import QgsMapLayer, QgsProject

from ...algorithms.framework.grouping import Group
from ...gis.write.canvas_files import CANVAS_SUFFIXES
from . import tree
from .run import Run, Source


def set_output(run: Run, output: str, layer: QgsMapLayer) -> None:
    """QGIS may add a second layer of a file that the run replaced while it was open.

    The first goes if only the canvas needed it, as with dots. An output's stays, switched off.
    """
    earlier = run.outputs[output]
    run.outputs[output] = Source.of_layer(layer)
    if earlier.layer is None or earlier.layer_id == layer.id():
        return
    if earlier.path.endswith(CANVAS_SUFFIXES):
        QgsProject.instance().removeMapLayer(earlier.layer_id)
    else:
        run.outputs[earlier.layer_id] = earlier


def arrange_in_group(run: Run, group: Group, run_layer_ids: set[str]) -> None:
    """Put a new run's layers in its group, with only the main one's legend open."""
    hidden_ids = [run.outputs[name].layer_id for name in group.hidden]
    hidden_ids += list(run.outputs)  # an earlier layer of an output is listed under its id
    for node in tree.gather(run.id, run.title, run.layers, run_layer_ids):
        node.setItemVisibilityChecked(node.layerId() not in hidden_ids)
        node.setExpanded(False)  # the view follows only a change
        node.setExpanded(node.layer() is run.main_layer)
