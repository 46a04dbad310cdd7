"""MCA of two fields of 432 × 36,000, beside xeofs."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from budget import within_budget
from measuring import against_peer, agree, field, section, timed, write_stack
from methods import anomalies

from teleconnect.core.methods.coupled.modes import coupled
from teleconnect.core.series import Series

BUDGET = 256  # MB


def with_xeofs(x: np.ndarray, y: np.ndarray, **options: Any) -> Any:
    """Return xeofs's MCA of two fields, each (dates, cells), with three modes."""
    import xarray
    import xeofs

    def labelled(values: np.ndarray) -> xarray.DataArray:
        dates, cells = values.shape
        array = xarray.DataArray(values, dims=("time", "cell"))
        return array.assign_coords(time=np.arange(dates), cell=np.arange(cells))

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = xeofs.cross.MCA(n_modes=3, random_state=0, **options)
        return model.fit(labelled(x), labelled(y), dim="time")


def check_exactly(x: np.ndarray, y: np.ndarray) -> None:
    """Compare the answers on few cells, where xeofs need not first cut each field to some EOFs."""
    x = x[:, ::60].astype(float)
    y = y[:, ::90].astype(float)
    exact = with_xeofs(x, y, use_pca=False, solver="full")
    result = coupled(Series.from_array(x), Series.from_array(y), shifts=0)
    shares = 100 * exact.squared_covariance_fraction().values
    agree("squared covariance", result.squared_covariance_percent, shares, 1e-3)
    for modes, scores in zip((result.modes, result.response), exact.scores()):
        expected = scores.transpose("time", "mode").values
        expected = expected / expected.std(axis=0)
        agree("MCA's series", np.abs(modes.components), np.abs(expected), 1e-4)


def run(folder: Path) -> None:
    """Print this part's table. `folder` is for its files."""
    section("Coupled modes")
    x = anomalies(field(432, 150, 240, seed=0))
    y = anomalies(field(432, 150, 240, seed=1))
    check_exactly(x, y)

    ours, result = timed(lambda: coupled(Series.from_array(x), Series.from_array(y)), 3)
    peer, model = timed(lambda: with_xeofs(x, y), 1)
    expected = np.abs(model.cross_correlation_coefficients().values)
    agree("MCA's correlations", result.correlation, expected, 0.01)
    against_peer("MCA, 3 pairs and ours with p, 432 × 36,000 twice", ours, "xeofs", peer, 10)

    stack = write_stack(folder / "x.tif", 432, 150, 240)
    parameters = {"INPUT": stack, "RESPONSE": stack, "FIRST_DATE": "1982-01", "LAG": 3}
    within_budget("The same from files, with its report", "coupled", parameters, BUDGET)
