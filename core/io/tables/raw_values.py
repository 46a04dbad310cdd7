"""The raw values that some files hold beside an index, as CPC's hold TOTAL beside ANOM."""

from __future__ import annotations

import re

import numpy as np

from ...errors import listing
from ...indices.recognition import index_named, may_be_anomalies
from ...indices.table import IndexTable
from ...runtime.progress import SILENT, Progress

_RAW_TITLE = re.compile(r"(?<![a-z])(total|sst|raw)(?![a-z])", re.IGNORECASE)
_NORMALS_TITLE = re.compile(r"(?<![a-z])clim(adjust|atology)?(?![a-z])", re.IGNORECASE)
# Of the index's deviation. A normal may drift: CPC moves the ONI's base period every five years.
_MOST_DRIFT = 0.5


def without_raw_values(table: IndexTable, progress: Progress = SILENT) -> IndexTable:
    """The table less the series that a known index in it is the anomaly of, and their normals."""
    indices = [name for name in table.names if table.identities[name].index]
    others = [name for name in table.names if name not in indices]
    unused = [name for name in others if any(_is_raw(table, name, index) for index in indices)]
    if not unused:
        return table
    unused += [name for name in others if _NORMALS_TITLE.search(name) and name not in unused]
    quoted = listing(f"'{name}'" for name in unused)
    progress.log(
        f"{table.title}: these hold the raw values behind an index, and are not used: {quoted}. "
        "To use one, choose it by name."
    )
    return table.pick([name for name in table.names if name not in unused])


def _is_raw(table: IndexTable, name: str, index_name: str) -> bool:
    """Whether a series is titled as an index's raw values, and is that index plus a normal."""
    if not (_RAW_TITLE.search(name) or index_named(name) == table.identities[index_name].index):
        return False
    values = table.values[:, table.names.index(name)]
    anomalies = table.values[:, table.names.index(index_name)]
    normals = values - anomalies
    present = ~np.isnan(normals)
    if may_be_anomalies(values) or not present.any() or not table.timeline.dated:
        return False
    normals = normals[present]
    months = np.array([date.month for date in table.timeline.dates])[present]
    for month in np.unique(months):
        normals[months == month] -= normals[months == month].mean()
    return bool(normals.std() <= _MOST_DRIFT * anomalies[present].std())
