"""MCA of two fields of 432 × 36,000, beside xeofs."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from budget import measured
from measuring import against_peer, agree, field, row, seconds, section, timed, write_stack
from methods import anomalies

from teleconnect.core.methods.coupled.modes import coupled
from teleconnect.core.series import Series

BUDGET = 256


def with_xeofs(x: np.ndarray, y: np.ndarray, **options: Any) -> Any:
    import xarray
    import xeofs

    sides = (xarray.DataArray(one, dims=("time", "cell")) for one in (x, y))
    labelled = (one.assign_coords({d: np.arange(n) for d, n in one.sizes.items()}) for one in sides)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return xeofs.cross.MCA(n_modes=3, random_state=0, **options).fit(*labelled, dim="time")


def run(folder: Path) -> None:
    section("Coupled modes")
    x, y = (anomalies(field(432, 150, 240, seed)) for seed in (0, 1))
    # By default xeofs first cuts each field to some EOFs. On fewer cells it can do without.
    few = x[:, ::60].astype(float), y[:, ::90].astype(float)
    exact = with_xeofs(*few, use_pca=False, solver="full")
    found = coupled(*map(Series.from_array, few), shifts=0)
    shares = 100 * exact.squared_covariance_fraction().values
    agree("squared covariance", found.squared_covariance_percent, shares, 1e-3)
    for modes, scores in zip((found.modes, found.response), exact.scores()):
        own = scores.transpose("time", "mode").values
        agree("MCA's series", np.abs(modes.components), np.abs(own / own.std(axis=0)), 1e-4)
    ours, found = timed(lambda: coupled(Series.from_array(x), Series.from_array(y)), 3)
    peer, model = timed(lambda: with_xeofs(x, y), 1)
    expected = np.abs(model.cross_correlation_coefficients().values)
    agree("MCA's correlations", found.correlation, expected, 0.01)
    against_peer("MCA, 3 pairs and ours with p, 432 × 36,000 twice", ours, "xeofs", peer, 10)
    stack = write_stack(folder / "x.tif", 432, 150, 240)
    given = {"INPUT": stack, "RESPONSE": stack, "FIRST_DATE": "1982-01", "LAG": 3}
    time, peak, refusal = measured("coupled", given, BUDGET)
    work, met = "The same from files, with its report", peak <= BUDGET and not refusal
    row(work, f"{seconds(time)}, {peak:.0f} MB", "", "", f"≤ {BUDGET} MB", met)
