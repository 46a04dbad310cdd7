"""The raw values that some files hold beside an index, as CPC's hold TOTAL beside ANOM.

SEAS  YR    TOTAL  ANOM
DJF   1950  24.72  -1.53
"""

from __future__ import annotations

import re

import numpy as np

from ...errors import listing
from ...indices.recognition import index_named, may_be_anomalies
from ...indices.table import IndexTable
from ...runtime.progress import SILENT, Progress

_RAW_TITLE = re.compile(r"(?<![a-z])(total|sst|raw)(?![a-z])", re.IGNORECASE)
_NORMALS_TITLE = re.compile(r"(?<![a-z])clim(adjust|atology)?(?![a-z])", re.IGNORECASE)
# In standard deviations of the index. CPC moves the ONI's base period every five years.
_LARGEST_DRIFT_OF_NORMALS = 0.5


def without_raw_values(table: IndexTable, progress: Progress = SILENT) -> IndexTable:
    """Drop the series that a known index in the table is the anomaly of, and their normals."""
    indices = [name for name in table.names if table.identities[name].index]
    others = [name for name in table.names if name not in indices]
    raw = []
    for name in others:
        if any(_is_raw(table, name, index_name) for index_name in indices):
            raw.append(name)
    if not raw:
        return table
    normals = [name for name in others if _NORMALS_TITLE.search(name) and name not in raw]
    unused = raw + normals
    quoted = listing(f"'{name}'" for name in unused)
    progress.log(
        f"{table.title}: these hold the raw values behind an index, and are not used: {quoted}. "
        "To use one, choose it by name."
    )
    return table.pick([name for name in table.names if name not in unused])


def _is_raw(table: IndexTable, name: str, index_name: str) -> bool:
    """Return whether a series is titled as an index's raw values, and is that index plus a normal.

    The series minus the index must be nearly constant in each calendar month.
    """
    names_same_index = index_named(name) == table.identities[index_name].index
    if not (_RAW_TITLE.search(name) or names_same_index):
        return False
    values = table.values[:, table.names.index(name)]
    anomalies = table.values[:, table.names.index(index_name)]
    normals = values - anomalies
    valid = ~np.isnan(normals)
    if may_be_anomalies(values) or not valid.any() or not table.timeline.dated:
        return False

    months = np.array([date.month for date in table.timeline.dates])[valid]
    drift = normals[valid]
    for month in np.unique(months):
        in_month = months == month
        drift[in_month] -= drift[in_month].mean()
    return bool(drift.std() <= _LARGEST_DRIFT_OF_NORMALS * anomalies[valid].std())
