"""The methods written out slowly, as their papers state them. Nothing here uses the plugin."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np


def prepare(values, method, detrend=False, time=None):
    """(dates, cells), monthly from January unless `time` gives the month numbers."""
    x = values.reshape(len(values), -1).astype(float)
    time = np.arange(len(x)) if time is None else time
    seasons = 0 * time if method == "none" else time % 12
    design = np.column_stack([time, seasons[:, None] == np.unique(seasons)]).astype(float)
    for cell in x.T if detrend else ():  # the line is fitted together with the seasonal means
        has = ~np.isnan(cell)
        cell -= np.linalg.lstsq(design[has], cell[has], rcond=None)[0][0] * (
            time - time[has].mean()
        )
    if method != "none":
        for month in set(time % 12):
            x[time % 12 == month] -= np.nanmean(x[time % 12 == month], axis=0)
    if method == "standardized":
        x /= np.nanstd(x, axis=0)
    for month in set(time % 12) if method == "zscore" else ():
        x[time % 12 == month] /= np.nanstd(x[time % 12 == month], axis=0)
    return x


def centred(x):
    return np.nan_to_num(x - np.nanmean(x, axis=0))


def residuals(values, predictors):
    design = np.column_stack([np.ones(len(values)), predictors])
    return values - design @ np.linalg.lstsq(design, values, rcond=None)[0]


def correlations(series, cells):
    return np.array([np.corrcoef(series, cell)[0, 1] for cell in cells.T])


def partial_r(x, series):
    others = [np.delete(series, k, axis=1) for k in range(series.shape[1])]
    return np.array(
        [
            correlations(residuals(own, rest), residuals(x, rest))
            for own, rest in zip(series.T, others)
        ]
    )


def sata(x, weights, count, percent):
    left, components = x.copy(), []
    for _ in range(count):
        hidden = np.linalg.svd(left * np.sqrt(weights), full_matrices=False)[0][:, 0]
        r = correlations(hidden, left)
        order = np.argsort(-(r**2))
        taken = np.cumsum(weights[order]) - weights[order] / 2 <= percent / 100 * weights.sum()
        top = order[: max(taken.sum(), 1)]
        balance = round(float(np.sign(r[top]) @ weights[top]), 9)
        phase = np.sign(r[top]) * (np.sign(balance) or np.sign(r[top[0]]))
        components.append(np.average(left[:, top] * phase, axis=1, weights=weights[top]))
        left = residuals(left, components[-1])
    return np.column_stack(components), left


def eot(x, y, weights, count, criterion):
    x, y, bases = x.copy(), y.copy(), []
    for _ in range(count):
        alive = y.std(axis=0) > 1e-8
        gain = weights[alive] * (y.var(axis=0)[alive] if criterion == "variance" else 1)
        scores = [
            correlations(cell, y[:, alive]) ** 2 @ gain if cell.std() > 1e-8 else 0 for cell in x.T
        ]
        bases.append(int(np.argmax(scores)))
        x, y = residuals(x, x[:, bases[-1]]), residuals(y, x[:, bases[-1]])
    return bases


def correlation_maps(base, target):
    return np.array([correlations(cell, target) for cell in base.T])


def map_distances(maps, prototypes, weights):
    return np.sqrt(((maps[:, None] - prototypes) ** 2) @ weights)


def batch_som(maps, start, weights, influences):
    prototypes = start.copy()
    for influence in influences:
        pulls = influence[:, map_distances(maps, prototypes, weights).argmin(axis=1)] * weights
        for unit in np.flatnonzero(pulls.sum(axis=1)):
            prototypes[unit] = np.average(maps, axis=0, weights=pulls[unit])
    return prototypes


def mean_maps(maps, groups, count, weights):
    means = np.full((count, maps.shape[1]), np.nan)
    for group in set(groups):
        means[group] = np.average(maps[groups == group], axis=0, weights=weights[groups == group])
    return means


def rules(levels, core, support, confidence, lift, search):
    """Every pattern of one table, by brute force: {(event, pattern): measures}."""
    found = {}
    for event in (1, -1):
        frequent = {()}
        for size in range(1, levels.shape[1] + 1):
            for columns, signs in product(
                combinations(range(levels.shape[1]), size), product((1, -1), repeat=size)
            ):
                pattern = tuple(zip(columns, signs))
                rows = ~np.isnan(core) & ~np.isnan(levels[:, columns]).any(axis=1)
                holds, during = (levels[rows][:, columns] == signs).all(axis=1), core[rows] == event
                n, both = int(rows.sum()), int((holds & during).sum())
                if not both or (
                    search == "paper" and not frequent >= set(combinations(pattern, size - 1))
                ):
                    continue
                s, c, alone = (
                    Fraction(100 * a, b)
                    for a, b in ((both, n), (both, int(during.sum())), (int(holds.sum()), n))
                )
                if s >= Fraction(str(support)) and c >= alone:
                    frequent.add(pattern)
                    if c >= Fraction(str(confidence)) and c / alone >= Fraction(str(lift)):
                        found[event, pattern] = (float(s), float(c), float(c / alone))
    return found


def departures(values, months, time, steps=()):
    """What least squares on the calendar months, a parabola and `steps` in time leaves."""
    scaled = (time - time.mean()) / np.ptp(time)
    levels = [time >= step for step in steps]
    design = np.column_stack([months[:, None] == np.unique(months), scaled, scaled**2, *levels])
    return values - design @ np.linalg.lstsq(design.astype(float), values, rcond=None)[0]


def link_p(x, y, time, steps=()):
    """The p of a correlation on months numbered `time`.

    It uses the double sum of docs/significance-formulas.md.
    """
    from scipy import stats

    months, count, span = time % 12, len(time), np.ptp(time) + 1
    s = np.sqrt([np.mean(x[months == month] ** 2) for month in months] / np.mean(x**2))
    apart, products = np.abs(time[:, None] - time), np.outer(x / s, x / s)
    seen, lags = np.unique(apart[apart <= span // 3]), np.arange(span // 3 + 1)
    rho = np.interp(lags, seen, [products[apart == lag].mean() for lag in seen])
    rho *= np.clip(2 - 6 * lags / span, 0, 1) / np.mean(x**2)
    waves = np.cos(np.pi * np.outer(np.arange(2000) + 0.5, np.arange(span)) / 2000)
    power = np.maximum(2 * waves[:, : len(rho)] @ rho - rho[0], 0)
    slow = 4000 // len(rho)
    power[:slow] = np.maximum.accumulate(power[:slow][::-1])[::-1]
    variance = (s * y) @ (power @ waves / 2000)[apart] @ (s * y) * np.mean(x**2)
    used = len(set(months)) + 2 + len(steps)
    kept = 1 - 0.75 * used / count
    size = np.clip(1 + kept * (x @ x) * (y @ y) / variance, 3, count - used + 2)
    r = x @ y / np.sqrt((x @ x) * (y @ y))
    return 2 * stats.t.sf(abs(r) * np.sqrt((size - 2) / (1 - r**2)), size - 2)
