"""An outlook over 40 years, from a 1° globe to 100,000 cells, beside a refit of every fold."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from budget import within_budget
from measuring import against_peer, agree, field, section, timed, write_stack
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from teleconnect.core.field import ArraySource, Field
from teleconnect.core.methods.outlook.model import Model, Settings
from teleconnect.core.methods.outlook.verified import Outlook, outlook
from teleconnect.core.methods.outlook.yearly import Yearly
from teleconnect.core.prepare import Preparation
from teleconnect.core.runtime.progress import SILENT
from teleconnect.core.timeline import Timeline

YEARS = 40
FIRST_YEAR = 1981
BUDGET = 256  # MB
SAMPLED_FOLDS = (5, 15, 25, 35)  # the peer's; its time is scaled to all


def yearly_field(values: np.ndarray, season: str) -> Field:
    """Return values, (years, cells), as the field of one season, with no preparation."""
    timeline = Timeline.starting(f"{season} {FIRST_YEAR}", "year", YEARS)
    return Field(ArraySource(values, timeline), Preparation("none"))


def full_outlook(x: np.ndarray, y: np.ndarray) -> Outlook:
    """Return our outlook, with its probabilities and skill, for the first of the sampled folds."""
    predictor = yearly_field(x, "JJA")
    target = yearly_field(y, "SON")
    year = FIRST_YEAR + SAMPLED_FOLDS[0]
    return outlook(predictor, target, Settings(only_skilful=False), year, retroactively=False)


def hindcasts(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return our hindcasts with the whole trend. How much to keep is the probabilities' work."""
    rows = np.arange(YEARS)
    years = FIRST_YEAR + rows
    predictor = Yearly(yearly_field(x, "JJA"), rows, years)
    target = Yearly(yearly_field(y, "SON"), rows, years)
    model = Model.of(predictor, target, Settings())
    return np.hstack([sum(model.parts(block)) for block in target.blocks(SILENT)])


def refit(x: np.ndarray, y: np.ndarray, year: int, odds: bool) -> list[np.ndarray]:
    """Return one year's hindcast, from a fit by scikit-learn without the five years around it.

    With `odds`, its chance of below normal follows, and then that from the trend alone.
    """
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    years = np.arange(YEARS)[:, None] * 1.0
    train = np.abs(years[:, 0] - year) > 2
    x = x - LinearRegression().fit(years[train], x[train]).predict(years)
    components = make_pipeline(StandardScaler(), PCA(3, random_state=0))
    scores = components.fit_transform(x[train])
    year_scores = components.transform(x[[year]])
    fit = LinearRegression().fit(np.hstack([scores, years[train]]), y[train])
    hindcast = fit.predict(np.hstack([year_scores, years[[year]]]))[0]
    if not odds:
        return [hindcast]

    count = train.sum()
    z = ndtri(rankdata(y[train], axis=0) / (count + 1))  # normal scores
    z = (z - z.mean(axis=0)) / z.std(axis=0)
    trend = LinearRegression().fit(years[train], z).predict(years)
    residuals = z - trend[train]
    fit = LinearRegression().fit(scores, residuals)

    # The forecast is damped by the slope of the residuals on their leave-one-out predictions.
    design = np.column_stack([np.ones(count), scores])
    basis, _ = np.linalg.qr(design)
    leverages = (basis**2).sum(axis=1)[:, None]
    loo_predictions = residuals - (residuals - fit.predict(scores)) / (1 - leverages)
    slope = (residuals * loo_predictions).sum(axis=0) / (loo_predictions**2).sum(axis=0)
    slope = np.clip(slope, 0, 1)

    trend_squares = (trend[train] ** 2).sum(axis=0)
    distance = year - years[train].mean()
    trend_leverage = (1 + distance**2 / years[train].var()) / count
    lower_tercile = ndtri(1 / 3)
    chances = []
    for damping in (slope, 0):
        error_squares = ((residuals - damping * loo_predictions) ** 2).sum(axis=0)
        f_ratio = trend_squares * (count - 2) / error_squares
        trend_weight = np.interp(f_ratio, [3, 6], [0, 1])
        variance = (error_squares + (1 - trend_weight) ** 2 * trend_squares) / count
        variance += trend_weight * trend_leverage * error_squares / (count - 2)
        mean = trend_weight * trend[year] + damping * fit.predict(year_scores)[0]
        chances.append(ndtr((lower_tercile - mean) / np.sqrt(variance)))
    return [hindcast, *chances]


def run(folder: Path) -> None:
    """Print this part's table. `folder` is for its files."""
    section("Outlook")
    x = field(YEARS, 180, 360).reshape(YEARS, -1)
    y = field(YEARS, 250, 400, seed=1).reshape(YEARS, -1)
    x_double = x.astype(float)
    y_double = y.astype(float)
    scale = YEARS / len(SAMPLED_FOLDS)
    name = "scikit-learn, every fold (sampled and scaled)"

    def refit_folds(odds: bool) -> list[list[np.ndarray]]:
        return [refit(x_double, y_double, year, odds) for year in SAMPLED_FOLDS]

    ours, actual = timed(lambda: hindcasts(x, y), 3)
    peer, expected = timed(lambda: refit_folds(odds=False), 1)
    agree("hindcasts", actual[list(SAMPLED_FOLDS)], np.array(expected)[:, 0], 1e-2)
    against_peer("Hindcasts, 40 years, 64,800 to 100,000 cells", ours, name, peer * scale, 20)

    ours, result = timed(lambda: full_outlook(x, y), 2)
    peer, expected = timed(lambda: refit_folds(odds=True), 1)
    differences = np.abs(result.maps("probabilities")[0] - 100 * expected[0][1])
    agree("probabilities", np.percentile(differences, 99), 0, 0.1)  # a tied tercile differs
    against_peer("The same with probabilities, and ours with skill", ours, name, peer * scale, 20)

    parameters = {
        "PREDICTOR": write_stack(folder / "x.tif", 12 * YEARS, 180, 360),
        "TARGET": write_stack(folder / "y.tif", 12 * YEARS, 250, 400),
        "PREDICTOR_SEASON": "JJA",
        "TARGET_SEASON": "SON",
        "FIRST_DATE": "1981-01",
    }
    work = "The same from monthly files, with retroactive skill and report"
    within_budget(work, "outlook", parameters, BUDGET)
