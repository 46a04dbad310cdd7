"""An outlook over 40 years, from a 1° globe to 100,000 cells, beside a refit of every fold."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from budget import measured
from measuring import against_peer, agree, field, row, seconds, section, timed, write_stack
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from teleconnect.core.field import ArraySource, Field
from teleconnect.core.methods.outlook.model import Model, Settings
from teleconnect.core.methods.outlook.verified import Outlook, outlook
from teleconnect.core.methods.outlook.yearly import Yearly
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.progress import SILENT
from teleconnect.core.timeline import Timeline

YEARS, BUDGET = 40, 256
SAMPLED = (5, 15, 25, 35)  # the peer's folds; its time is scaled to all


def fields(x: np.ndarray, y: np.ndarray) -> list[Field]:
    return [
        Field(ArraySource(own, Timeline.starting(first, "year", YEARS)), Preparation("none"))
        for own, first in ((x, "JJA 1981"), (y, "SON 1981"))
    ]


def whole(x: np.ndarray, y: np.ndarray) -> Outlook:
    return outlook(
        *fields(x, y), Settings(only_skilful=False), 1981 + SAMPLED[0], retroactively=False
    )


def hindcasts(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """With the whole trend, as how much of it is kept is part of the probabilities' work."""
    rows = np.arange(YEARS)
    predictor, target = (Yearly(side, rows, 1981 + rows) for side in fields(x, y))
    model = Model.of(predictor, target, Settings())
    return np.hstack([sum(model.parts(block)) for block in target.blocks(SILENT)])


def refit(x: np.ndarray, y: np.ndarray, year: int, odds: bool) -> list[np.ndarray]:
    """The year's hindcast; with `odds` also its chance of below normal, and that of the trend."""
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    years = np.arange(YEARS)[:, None] * 1.0
    train = np.abs(years[:, 0] - year) > 2
    x = x - LinearRegression().fit(years[train], x[train]).predict(years)
    components = make_pipeline(StandardScaler(), PCA(3, random_state=0))
    scores = components.fit_transform(x[train])
    at = components.transform(x[[year]])
    fit = LinearRegression().fit(np.hstack([scores, years[train]]), y[train])
    hindcast = fit.predict(np.hstack([at, years[[year]]]))[0]
    if not odds:
        return [hindcast]

    count = train.sum()
    z = ndtri(rankdata(y[train], axis=0) / (count + 1))
    z = (z - z.mean(axis=0)) / z.std(axis=0)
    line = LinearRegression().fit(years[train], z).predict(years)
    residuals = z - line[train]
    fit = LinearRegression().fit(scores, residuals)
    basis = np.linalg.qr(np.column_stack([np.ones(count), scores]))[0]
    inner = residuals - (residuals - fit.predict(scores)) / (1 - (basis**2).sum(axis=1))[:, None]
    slope = np.clip((residuals * inner).sum(axis=0) / (inner**2).sum(axis=0), 0, 1)
    explained = (line[train] ** 2).sum(axis=0)
    leverage = (1 + (year - years[train].mean()) ** 2 / years[train].var()) / count
    chances = []
    for damping in (slope, 0):
        errors = ((residuals - damping * inner) ** 2).sum(axis=0)
        weight = np.interp(explained * (count - 2) / errors, [3, 6], [0, 1])
        variance = (errors + (1 - weight) ** 2 * explained) / count
        variance += weight * leverage * errors / (count - 2)
        mean = weight * line[year] + damping * fit.predict(at)[0]
        chances.append(ndtr((ndtri(1 / 3) - mean) / np.sqrt(variance)))
    return [hindcast, *chances]


def run(folder: Path) -> None:
    section("Outlook")
    x, y = (field(YEARS, *shape).reshape(YEARS, -1) for shape in ((180, 360), (250, 400, 1)))
    doubles, scale = (x.astype(float), y.astype(float)), YEARS / len(SAMPLED)
    name = "scikit-learn, every fold (sampled and scaled)"
    ours, found = timed(lambda: hindcasts(x, y), 3)
    peer, expected = timed(lambda: [refit(*doubles, year, False) for year in SAMPLED], 1)
    agree("hindcasts", found[list(SAMPLED)], np.array(expected)[:, 0], 1e-2)
    against_peer("Hindcasts, 40 years, 64,800 to 100,000 cells", ours, name, peer * scale, 20)
    ours, result = timed(lambda: whole(x, y), 2)
    peer, expected = timed(lambda: [refit(*doubles, year, True) for year in SAMPLED], 1)
    differences = np.abs(result.maps("probabilities")[0] - 100 * expected[0][1])
    agree("probabilities", np.percentile(differences, 99), 0, 0.1)  # a tied tercile differs
    against_peer("The same with probabilities, and ours with skill", ours, name, peer * scale, 20)
    given = {
        "PREDICTOR": write_stack(folder / "x.tif", 12 * YEARS, 180, 360),
        "TARGET": write_stack(folder / "y.tif", 12 * YEARS, 250, 400),
        "PREDICTOR_SEASON": "JJA",
        "TARGET_SEASON": "SON",
        "FIRST_DATE": "1981-01",
    }
    time, peak, refusal = measured("outlook", given, BUDGET)
    work, met = (
        "The same from monthly files, with retroactive skill and report",
        peak <= BUDGET and not refusal,
    )
    row(work, f"{seconds(time)}, {peak:.0f} MB", "", "", f"≤ {BUDGET} MB", met)
