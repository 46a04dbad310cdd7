"""Writing the maps that `correlate` and `pointcorrelation` share."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np

from ...core.indices.table import IndexTable
from ...core.runtime.blocks import runs
from ...core.stats.correlation import correlate_in_pieces
from ...core.stats.regression import Regression
from ...core.stats.significance import discoveries
from ...gis.read.area import Field
from ...gis.write.writer import RasterPlan
from ...reports import colours
from ..framework import parameters as p
from ..framework import styles
from ..framework.job import Job
from ..framework.streams import write_streams

_MEASURES = {
    "R": "r", "R2": "r", "SLOPE": "slope", "INTERCEPT": "intercept", "P_VALUE": "p",
    "SIGNIFICANT": "p",
}  # fmt: skip


def r_output() -> p.Parameter:
    return p.raster_output("R", "Correlation", "r at every cell, a band for each series.")


def p_output() -> p.Parameter:
    words = "Two-sided, from the effective sample size, which allows for autocorrelation."
    return p.raster_output("P_VALUE", "p value", words, on=False)


def write_correlations(job: Job, field: Field, index: IndexTable) -> None:
    outputs, prepared = job.outputs, field.prepared(job.progress.part(0, 0.95))
    series = index.on(prepared.timeline, field.name, job["LAG"])
    tested = outputs.wants("P_VALUE") or outputs.wants("SIGNIFICANT")
    neighbours = prepared.timeline.neighbours() if tested else None
    wanted = {name: measure for name, measure in _MEASURES.items() if outputs.wants(name)}
    regression = None
    if outputs.wants("RESIDUALS"):
        regression = Regression(series, index.names, job.workspace)
    cells, p_values, measures = [], [], sorted(set(wanted.values()))

    def maps() -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        for block in prepared:
            for span, values in correlate_in_pieces(
                block, series, job["METHOD"], neighbours, measures, job.workspace
            ):
                job.progress.check()
                found = {name: values[measure] for name, measure in wanted.items()}
                if "R2" in found:
                    found["R2"] = found["R2"] ** 2
                if regression:
                    found["RESIDUALS"] = regression.residuals(block.columns(span))
                if "SIGNIFICANT" in found:
                    cells.append(block.cells[span])
                    p_values.append(job.workspace.keep(found["SIGNIFICANT"]))
                yield block.cells[span], found

    pieces = maps()
    plan, pair = RasterPlan(field.grid, index.names), f"{field.name} with {index.title}"
    residuals = RasterPlan(field.grid, timeline=prepared.timeline, units=field.units)
    write_streams(
        job,
        {
            "R": (plan, styles.diverging(1), f"r of {pair}"),
            "R2": (plan, styles.sequential((0, 1)), f"r² of {pair}"),
            "SLOPE": (plan, styles.diverging(), f"Slope of {pair}"),
            "INTERCEPT": (plan, styles.diverging(), f"Intercept of {pair}"),
            "P_VALUE": (plan, styles.sequential((0, 0.1), reverse=True), f"p of {pair}"),
            "RESIDUALS": (residuals, styles.diverging(), f"Residuals of {pair}"),
        },
        pieces,
        with_units=("SLOPE", "INTERCEPT", "RESIDUALS"),
    )
    if outputs.wants("SIGNIFICANT"):
        deque(pieces, maxlen=0)  # they are still to be worked out if this is the only output
        by_series = (
            row
            for group in runs(len(index.names), sum(map(len, cells)))
            for row in np.hstack([fetch()[group].copy() for fetch in p_values])
        )
        outputs.maps(
            "SIGNIFICANT",
            RasterPlan(field.grid, index.names, dtype=np.int16),
            (discoveries(values, job["FALSE_DISCOVERY_RATE"]) for values in by_series),
            np.concatenate(cells),
            styles.classes(
                [(0, styles.CLEAR, "not significant"), (1, "#60" + colours.INK[1:], "significant")]
            ),
            f"Significance of {pair}",
            height=2,
        )
