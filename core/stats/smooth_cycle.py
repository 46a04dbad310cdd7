"""A seasonal cycle of harmonics, for dates that are not whole months, and when to use it."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from ..runtime.linalg import product, safe_divide
from ..time.calendars import DAY, day_of_year
from ..time.steps import LONG_STRIDES, ON_CALENDAR, PARTS_OF_MONTH
from ..timeline import Timeline
from .cycle import Cycle, as_slice, is_uneven, unknown_time_error, valid_counts

FEWEST_HARMONICS = 3
_MONTH = 1 / 12  # of the year's circle; how far from its data a smooth cycle is trusted


class SmoothCycle(Cycle):
    """For steps under a month, where a few years' mean of one day would be mostly weather.

    The means of each time of year are fitted with K harmonics,

        m(φ) = a₀ + Σₖ aₖ cos 2πkφ + bₖ sin 2πkφ,    k = 1 … K,

    where φ is the share of the year gone by, and K the number of years in the base, at least 3. So
    they never hold more of the weather than monthly means do. A cell gets 2K, 4K and so on, up to
    the plain means, while what the fit leaves of them is far more than their own scatter (an F
    test at 0.1%). On `uneven` dates K stops at half the dates in a year, as faster harmonics are
    aliases of slow change. The variance has half as many harmonics, again at least 3. Each hour of
    the day has its own cycle.

    >>> days = Timeline.starting("2001-01-01", "day", 730)
    >>> day = np.arange(730)[:, None]
    >>> values = np.cos(2 * np.pi * day / 365) + (day == 9)
    >>> _ = SmoothCycle(days, np.ones(730, bool)).remove_means(values, None)
    >>> values[[9, 374], 0].round(2).tolist()
    [0.99, -0.01]
    """

    def __init__(self, timeline: Timeline, base: np.ndarray) -> None:
        phases, hours = _times_of_year(timeline)
        self._phases, day = np.unique(phases, return_inverse=True)
        self._hours, hour = np.unique(hours, return_inverse=True)
        self.index = day * len(self._hours) + hour
        self.times = len(self._phases) * len(self._hours)
        self._timeline = timeline
        self._base = base
        self.uneven = is_uneven(timeline, base, self.index)
        self._rounds = _rounds(self.index, np.flatnonzero(base))
        self._seen = np.unique(day[base])
        seen = self._phases[self._seen]
        self._near = _distances(self._phases, seen) <= _MONTH
        self.covered = bool(self._near.any(axis=1).all())
        self._spread_out = _interpolation(self._phases, seen)
        self._window = (_distances(seen, seen) <= _MONTH / 2).astype(float)
        months = {date[:2] for date in timeline.take(base).dates}
        years = len(months) / len({month for _, month in months})
        most = int(6 * base.sum() / len(months) / len(self._hours)) + 1  # half the dates in a year
        count = max(min(round(years), most), FEWEST_HARMONICS)
        if _has_long_stride(timeline):  # its few dates a year allow only the slowest harmonics
            most = (365 // timeline.step.stride - 1) // 2
            count = min(count, most)
        self._variance_basis = _basis(seen, max(count // 2, FEWEST_HARMONICS))
        self._bases = [_basis(seen, count)]
        while 2 * count < most and self._bases[-1].shape[1] < len(seen):
            count *= 2
            self._bases.append(_basis(seen, count))
        if self._bases[-1].shape[1] < len(seen):
            self._bases.append(_basis(seen, max(count, most)) if self.uneven else np.eye(len(seen)))
        self.freedom = self._bases[0].shape[1] * len(self._hours)

    def at(self, table: np.ndarray, timeline: Timeline) -> np.ndarray:
        """A table's values on any dates of the same step, (dates, cells)."""
        phases, hours = _times_of_year(timeline)
        wanted, day = np.unique(phases, return_inverse=True)
        if (
            _distances(wanted, self._phases).min(axis=1).max() > _MONTH
            or not np.isin(hours, self._hours).all()
        ):
            raise unknown_time_error()
        wide = table.reshape(len(self._phases), -1)
        weights = _interpolation(wanted, self._phases)
        found = np.where(
            product(weights, np.isnan(wide) * 1.0) > 0,
            np.nan,
            product(weights, np.nan_to_num(wide)),
        )
        return found.reshape(len(wanted), len(self._hours), -1)[
            day, np.searchsorted(self._hours, hours)
        ]

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """Over the base, (days seen, hours × cells)."""
        sums = np.zeros((len(self._phases) * len(self._hours), values.shape[1]))
        for rows, places in self._rounds:
            sums[places] += values[rows]
        return sums.reshape(len(self._phases), -1)[self._seen]

    def _counts(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        if valid is not None:
            return self._sums(valid)
        return np.repeat(self._sums(np.ones((len(values), 1))), values.shape[1], axis=1)

    def _filled(self, sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Means, with a cell's three harmonics on the days for which it has none."""
        means, holed = safe_divide(sums, counts, 0.0), (counts == 0).any(axis=0)
        if holed.any():
            waves = _basis(self._phases[self._seen], FEWEST_HARMONICS)
            terms = waves.shape[1]
            pairs = (waves[:, :, None] * waves[:, None]).reshape(len(waves), -1)
            normal = product(counts[:, holed].T, pairs).reshape(-1, terms, terms) + 1e-9 * np.eye(
                terms
            )
            fitted = np.linalg.solve(normal, product(sums[:, holed].T, waves)[..., None])[..., 0]
            means[:, holed] = np.where(
                counts[:, holed] > 0, means[:, holed], product(waves, fitted.T)
            )
        return means

    def _table(self, found: np.ndarray, counts: np.ndarray, cells: int) -> np.ndarray:
        table = found if len(found) == len(self._phases) else product(self._spread_out, found)
        if not counts.all():
            table[product(self._near * 1.0, counts) == 0] = np.nan
        return table.reshape(-1, cells)

    def _remove_plain_means(self, values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        if not values.size:
            return np.empty((len(self._phases) * len(self._hours), 0))
        level = safe_divide(
            values.sum(axis=0), valid_counts(values, valid), 0.0
        )  # keeps the squares exact
        values -= level if valid is None else level * valid
        sums, counts = self._sums(values), self._counts(values, valid)
        means, days = self._filled(sums, counts), (counts > 0).sum(axis=0)
        repeats = counts.sum(axis=0) - days
        scatter = safe_divide((self._sums(values**2) - sums * means).sum(axis=0), repeats, np.inf)
        fitted, rough = np.empty_like(means), np.arange(means.shape[1])
        for basis in self._bases:
            own = means[:, rough]
            fitted[:, rough] = fit = product(basis, product(basis.T, own))
            left = np.maximum(days[rough] - basis.shape[1], 1)
            chance = np.exp(3.1 * np.sqrt(2 / left + 2 / np.maximum(repeats[rough], 1)))
            misfit = (counts[:, rough] * (own - fit) ** 2).sum(axis=0) / left
            if not len(rough := rough[misfit > np.maximum(chance, 2) * scatter[rough]]):
                break
        normals = self._table(fitted, counts, values.shape[1])
        values -= normals[self.index]
        if valid is not None:
            valid &= ~np.isnan(values)
            values[~valid] = 0.0
        return normals + level

    def deviations(self, anomalies: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
        """The table of standard deviations.

        Harmonics overshoot in a dry or frozen season, so the variance is kept within a factor of 3
        of that in the month around each day.
        """
        if not anomalies.size:
            return np.empty((len(self._phases) * len(self._hours), 0))
        sums, counts = self._sums(anomalies**2), self._counts(anomalies, valid)
        local = safe_divide(product(self._window, sums), product(self._window, counts), 0.0)
        basis = self._variance_basis
        smooth = product(
            basis, product(basis.T, np.where(counts > 0, safe_divide(sums, counts), local))
        )
        variances = self._table(np.clip(smooth, local / 3, local * 3), counts, anomalies.shape[1])
        return np.sqrt(np.nan_to_num(variances))


def cycle_of(timeline: Timeline, base: np.ndarray | None = None, seasonal: bool = True) -> Cycle:
    """The kind of cycle that suits the step. `base` flags the dates to learn from, or all."""
    base = np.ones(len(timeline), bool) if base is None else base
    step = timeline.step
    gap = (
        np.median(np.diff(timeline.ticks))
        if step.name == "irregular" and len(timeline) > 1
        else step.stride
    )
    short = step.name in ("day", "seconds", *ON_CALENDAR) or (
        step.name in ("days", "irregular") and gap < 27
    )
    # Dates that drift far through the year would share a mean with quite other times of it.
    if seasonal and (short or _has_long_stride(timeline)):
        return SmoothCycle(timeline, base)
    return Cycle(timeline, base, seasonal)


def _has_long_stride(timeline: Timeline) -> bool:
    return timeline.step.name == "days" and timeline.step.stride in LONG_STRIDES


def _rounds(
    index: np.ndarray, rows: np.ndarray
) -> list[tuple[slice | np.ndarray, slice | np.ndarray]]:
    """`rows` in sets, about one a year, in which no two share an `index`; each with those."""
    order = rows[np.argsort(index[rows], kind="stable")]
    turns = np.arange(len(order)) - np.searchsorted(index[order], index[order])
    sets = [np.sort(order[turns == turn]) for turn in range(turns.max() + 1)]
    return [(as_slice(own), index[own]) for own in sets]


@lru_cache(maxsize=4)
def _times_of_year(timeline: Timeline) -> tuple[np.ndarray, np.ndarray]:
    """Each date's share of the year gone by, and its hour if days have several dates."""
    step, dates = timeline.step, timeline.dates
    hours = np.array([date.second for date in dates]) // (3600 if step.name == "seconds" else DAY)
    if step.name in PARTS_OF_MONTH:
        return timeline.season_keys() / (12 * PARTS_OF_MONTH[step.name][1]), hours
    if step.name in ON_CALENDAR:
        return timeline.season_keys() * int(step.name.split("-")[0]) / 365, hours
    if timeline.calendar == "360_day":
        return np.array([day_of_year(date, "360_day") for date in dates]) / 360, hours
    common = [date._replace(day=28) if date[1:3] == (2, 29) else date for date in dates]
    return np.array([day_of_year(date, "noleap") for date in common]) / 365, hours


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.abs((first[:, None] - second + 0.5) % 1 - 0.5)


def _interpolation(wanted: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(wanted, known): the weights of straight lines round the year."""
    count, rows = len(known), np.arange(len(wanted))
    ring = np.concatenate([known[-1:] - 1, known, known[:1] + 1])
    before, share = np.divmod(np.interp(wanted % 1, ring, np.arange(-1, count + 1)), 1)
    weights = np.zeros((len(wanted), count))
    weights[rows, before.astype(int) % count] = 1 - share
    weights[rows, (before.astype(int) + 1) % count] += share
    return weights


def _basis(phases: np.ndarray, count: int) -> np.ndarray:
    """Orthonormal columns that span `count` harmonics. Part of a year needs fewer of them."""
    angles = 2 * np.pi * np.outer(phases, np.arange(count + 1))
    columns, sizes, _ = np.linalg.svd(
        np.hstack([np.cos(angles), np.sin(angles)]), full_matrices=False
    )
    return np.ascontiguousarray(columns[:, sizes > 1e-3 * sizes[0]])
