"""An outlook over 40 years, from a 1° globe to 100,000 cells, beside a refit of every fold."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from budget import measured
from measuring import against_peer, agree, field, row, seconds, section, timed, write_stack
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from teleconnect.core.field import ArraySource, Field
from teleconnect.core.outlook.model import Model, Settings
from teleconnect.core.outlook.pairing import Pairing
from teleconnect.core.outlook.verified import Outlook, outlook
from teleconnect.core.outlook.yearly import Yearly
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
    return outlook(*fields(x, y), Settings(only_skilful=False), 1981 + SAMPLED[0])


def hindcasts(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    sides = fields(x, y)
    predictor, target = (Yearly(one, np.arange(YEARS)) for one in sides)
    model = Model(predictor, target, Pairing.of(*(one.timeline for one in sides)), Settings())
    return np.hstack([model.expected(block)[0][0] for block in target.blocks(SILENT)])


def refit(x: np.ndarray, y: np.ndarray, year: int, odds: bool) -> list[np.ndarray]:
    """The year's hindcast; with `odds` also its chance of below normal, and both for the trend."""
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    train = np.abs(np.arange(YEARS) - year) > 2
    components = make_pipeline(StandardScaler(), PCA(3, random_state=0))
    sets = [(components.fit_transform(x[train]), components.transform(x[[year]]))]
    if odds:
        sets.append((np.flatnonzero(train)[:, None] * 1.0, np.array([[year * 1.0]])))
        z = ndtri(rankdata(y[train], axis=0) / (train.sum() + 1))
        z = (z - z.mean(axis=0)) / z.std(axis=0)
    found = []
    for scores, at in sets:
        found.append(LinearRegression().fit(scores, y[train]).predict(at)[0])
        if odds:
            fit = LinearRegression().fit(scores, z)
            basis = np.linalg.qr(np.column_stack([np.ones(len(z)), scores]))[0]
            inner = z - (z - fit.predict(scores)) / (1 - (basis**2).sum(axis=1))[:, None]
            slope = np.clip((z * inner).sum(axis=0) / (inner**2).sum(axis=0), 0, 1)
            spread = np.sqrt(((z - slope * inner) ** 2).mean(axis=0))
            found.append(ndtr((ndtri(1 / 3) - slope * fit.predict(at)[0]) / spread))
    return found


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
    work, met = "The same from monthly files, with its report", peak <= BUDGET and not refusal
    row(work, f"{seconds(time)}, {peak:.0f} MB", "", "", f"≤ {BUDGET} MB", met)
