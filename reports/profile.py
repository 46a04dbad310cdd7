"""The report of the series taken from a stack at some sites."""

from __future__ import annotations

import numpy as np

from ..core.indices.table import IndexTable
from .page import Page, columns_of
from .series_plots import MOST_PLOTS, note_plot_limit, series_figure

_MEASURES = ("Mean", "Standard deviation", "Minimum", "Maximum")
_MEAN_ROUNDING = 1e-6  # of the standard deviation; a smaller mean is that of anomalies
_DEVIATION_ROUNDING = 1e-12  # of a value; a smaller deviation is that of a constant


def profile_report(page: Page, table: IndexTable, cells: np.ndarray, units: str) -> None:
    """Add a table of the sites, and a plot of each one's series.

    cells: (sites,), how many cells each site has.
    """
    valid_values = [series[~np.isnan(series)] for series in table.values.T]
    columns = {
        "Site": table.names,
        "Cells": cells,
        "Dates": [len(values) for values in valid_values],
        **columns_of(_MEASURES, map(_measures, valid_values)),
    }
    page.heading("Sites")
    page.table(columns, dict.fromkeys(_MEASURES, ".5g"))

    note_plot_limit(page, len(valid_values))
    names = page.progress.each(table.names[:MOST_PLOTS])
    for name, series in zip(names, table.values.T):
        if not np.isnan(series).all():
            figure = series_figure(table.timeline, name, series, units)
            page.figure(figure, f"The series of {name}.")


def _measures(values: np.ndarray) -> list[float]:
    """The `_MEASURES` of a series with no gaps. What is only rounding is given as zero."""
    if not len(values):
        return [np.nan] * len(_MEASURES)
    deviation = values.std()
    return [
        _beyond_rounding(values.mean(), _MEAN_ROUNDING * deviation),
        _beyond_rounding(deviation, _DEVIATION_ROUNDING * values[0]),
        values.min(),
        values.max(),
    ]


def _beyond_rounding(value: float, rounding: float) -> float:
    return value if abs(value) > abs(rounding) else 0.0
