"""The tables of 'Compare with a SOM'."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core.methods.som.comparison import Comparison
from ...core.methods.som.groups import Groups


def summary_columns(results: Sequence[Comparison]) -> dict[str, Any]:
    """Return the columns of SUMMARY, with a row for each stack and cluster."""
    tables = []
    datasets = []
    for result in results:
        assignment = result.other
        datasets += [result.name] * assignment.count
        table = {
            "cluster": np.arange(1, assignment.count + 1),
            "frequency_percent": assignment.frequency_percent,
            "frequency_change_percent": result.frequency_change_percent,
            "rmse": result.rmse,
            "agreement": result.agreement,
            "outside": result.outside,
            "hits": assignment.hits,
            **result.chance_summary(),
        }
        tables.append(table)
    return {"dataset": datasets, **_concatenate_tables(tables)}


def group_summary_columns(results: Sequence[Comparison], groups: Groups) -> dict[str, Any]:
    """Return the columns of GROUP_SUMMARY, with a row for each stack and group."""
    datasets = []
    for result in results:
        datasets += [result.name] * len(groups.names)
    tables = [result.group_summary(groups) for result in results]
    return {
        "dataset": datasets,
        "group": groups.names * len(results),
        "clusters": groups.cluster_lists * len(results),
        **_concatenate_tables(tables),
    }


def _concatenate_tables(tables: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Put the rows of tables with the same columns one below the other."""
    columns = {}
    for name in tables[0]:
        columns[name] = np.concatenate([table[name] for table in tables])
    return columns
