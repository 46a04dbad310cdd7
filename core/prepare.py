"""Preparing each cell's series: anomalies, detrending, scaling, and leaving out unusable cells."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from operator import add

import numpy as np

from .errors import TeleconnectError, require_choice
from .runtime.blocks import Block, Centred, RawBlock, in_threads
from .runtime.linalg import column_squares, product, ratio
from .runtime.progress import SILENT, Progress
from .runtime.workspace import Kept, Workspace
from .timeline import Timeline

METHODS = ("none", "anomalies", "standardized", "zscore")
FEWEST_DATES = 3
_ROUNDING = 2 * float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class Preparation:
    """`base` is the period of the climatology, `period` that of the trend; empty means all."""

    method: str = "anomalies"
    detrend: bool = False
    min_valid: float = 80.0
    base: tuple[str, str] = ("", "")
    period: tuple[str, str] = ("", "")


@dataclass
class Tally:
    analysed: int = 0
    empty: int = 0
    sparse: int = 0
    constant: int = 0
    gaps: int = 0
    empty_dates: int = 0

    def left_out(self, min_valid: float) -> str:
        return (
            f"{self.empty:,} cells with no data, {self.sparse:,} with under {min_valid:g}% of the "
            f"dates, {self.constant:,} constant; {self.empty_dates:,} wholly empty dates"
        )


class Prepared:
    """A stream of prepared blocks, to be read once. `timeline` lacks the wholly empty dates."""

    def __init__(
        self,
        raw: Iterable[RawBlock],
        timeline: Timeline,
        settings: Preparation,
        workspace: Workspace,
        progress: Progress = SILENT,
        name: str = "the stack",
    ) -> None:
        require_choice("PREPROCESS", settings.method, METHODS)
        self.settings, self.workspace, self.name = settings, workspace, name
        self._progress, self._raw = progress, iter(raw)
        self._check_dates(timeline)
        self._waiting: deque[tuple[np.ndarray, Kept]] = deque()
        self._filled = self._find_filled_dates(len(timeline))
        self.tally = Tally(empty_dates=int((~self._filled).sum()))
        self.timeline = timeline.take(self._filled)
        self._check_dates(self.timeline)
        self._base = self.timeline.select(*settings.base, prefix="BASE_")
        self._period = self.timeline.select(*settings.period)
        whole = [np.arange(len(self.timeline))]
        self.seasons = whole if settings.method == "none" else self.timeline.seasons()
        self._check_seasons()
        self._groups = [
            (_as_slice(rows), _as_slice(rows[self._base[rows]])) for rows in self.seasons
        ]

    def _check_dates(self, timeline: Timeline) -> None:
        if len(timeline) < FEWEST_DATES:
            raise TeleconnectError(
                f"Too few dates: '{self.name}' has data on {len(timeline)}, and at least "
                f"{FEWEST_DATES} are needed. Widen START, END and MONTHS, or join more dates with "
                "'Build stack'."
            )
        if self.settings.method != "none":
            timeline.require_dates(
                "removing the seasonal cycle needs", "If it has no cycle, set PREPROCESS to 'none'."
            )

    def _check_seasons(self) -> None:
        in_base = np.array([self._base[rows].sum() for rows in self.seasons])
        if not in_base.all():
            raise TeleconnectError(
                "The base period does not cover every time of year that the stack has. Widen "
                "BASE_START and BASE_END to at least one whole year."
            )
        if in_base.max() < 2 and self.settings.method == "zscore":
            raise TeleconnectError(
                "A z-score needs two or more years. Use a longer period, or another PREPROCESS."
            )
        alone = sum(len(rows) == 1 for rows in self.seasons)
        if 2 * alone > len(self.timeline):
            raise TeleconnectError(
                f"Too few dates to remove the seasonal cycle: '{self.name}' has "
                f"{self.timeline.describe()}, so most times of year occur once and their anomaly "
                "would be 0. Use two or more years, or set PREPROCESS to 'none'."
            )
        if self.timeline.step.name == "irregular" and self.settings.method != "none":
            self._progress.warn(
                "The dates follow no regular step; anomalies are by calendar month."
            )
        if alone:
            self._progress.warn(f"{alone} times of year occur only once; their anomaly is 0.")

    def _find_filled_dates(self, dates: int) -> np.ndarray:
        """Read ahead until each date has shown a value, which usually takes one block."""
        filled = np.zeros(dates, bool)
        for cells, values in self._raw:
            filled |= ~np.isnan(values).all(axis=1)
            self._waiting.append((cells, self.workspace.keep(values)))
            if filled.all():
                break
        if not filled.any():
            raise TeleconnectError(
                f"All chosen cells of '{self.name}' are missing on all chosen dates. Check the "
                "layer's nodata value, MASK, EXTENT and the period."
            )
        return filled

    def _raw_blocks(self) -> Iterator[RawBlock]:
        while self._waiting:
            cells, fetch = self._waiting.popleft()
            yield cells, fetch()[self._filled] if self.tally.empty_dates else fetch()
        yield from self._raw

    def __iter__(self) -> Iterator[Block]:
        return (block for block, _ in self.with_climatology())

    def with_climatology(self) -> Iterator[tuple[Block, np.ndarray]]:
        """Each block, and the means (seasons, cells) that were taken from it."""
        for (cells, values, gaps, _), climatology in self.anomalies():
            if self.settings.method == "none":
                values += climatology[0]
            if gaps is not None:
                values[gaps] = np.nan
            yield Block(cells, values, gaps), climatology

    def centred(self) -> Iterator[Centred]:
        rescaled = self.settings.method == "zscore" and self.settings.detrend
        if self._base.all() and self._period.all() and not rescaled:  # the mean is zero already
            return (block for block, _ in self.anomalies())
        return (block.centred() for block in self)

    def anomalies(self) -> Iterator[tuple[Centred, np.ndarray]]:
        """Departures from the climatology, which for 'none' is the mean; and that climatology."""
        results = in_threads(self._prepare, self._raw_blocks(), self.workspace.threads)
        for block, climatology, tally in results:
            self._progress.check()
            self.tally = Tally(*map(add, astuple(self.tally), astuple(tally)))
            if len(block.cells):
                yield block, climatology
        left_out = self.tally.left_out(self.settings.min_valid)
        if not self.tally.analysed:
            raise TeleconnectError(
                f"No cell of '{self.name}' can be analysed: {left_out}. Use a stack that varies "
                "from year to year, lower MIN_VALID, or change MASK and EXTENT."
            )
        self._progress.log(
            f"{self.name}: {self.timeline.describe()}. {self.tally.analysed:,} cells analysed, "
            f"with {self.tally.gaps:,} gaps. Left out: {left_out}."
        )

    def _prepare(self, cells: np.ndarray, raw: np.ndarray) -> tuple[Centred, np.ndarray, Tally]:
        tally = Tally()
        cells, values, valid = self._drop_sparse(cells, raw, tally)
        climatology = np.empty((len(self._groups), len(cells)))
        for season, (rows, base) in enumerate(self._groups):
            climatology[season] = _mean(values[base], None if valid is None else valid[base])
            if valid is None:
                values[rows] -= climatology[season]
            else:  # a cell with no value in the base period has no anomaly
                valid[rows] &= ~np.isnan(climatology[season])
                values[rows] = np.where(valid[rows], values[rows] - climatology[season], 0.0)
        noise = _ROUNDING * np.fmax.reduce(np.abs(climatology), initial=0.0)
        if self.settings.detrend:
            noise += _ROUNDING * _spread(values, valid)
            self._detrend(values, valid)
        varies, squares = self._scale(values, valid, noise)
        tally.constant += int((~varies).sum())
        tally.analysed += int(varies.sum())
        if not varies.all():
            cells, squares = cells[varies], squares[varies]
            values, climatology = (part.compress(varies, axis=1) for part in (values, climatology))
        gaps = None if valid is None else ~valid.compress(varies, axis=1)
        tally.gaps += 0 if gaps is None else int(gaps.sum())
        return Centred(cells, values, gaps, squares), climatology, tally

    def _scale(
        self, values: np.ndarray, valid: np.ndarray | None, noise: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Divide in place. Gives the cells that vary by more than `noise`, and sums of squares."""
        squares = column_squares(values)
        spread = np.sqrt(ratio(squares, _counts(values, valid), 0.0))
        varies = spread > noise
        if self.settings.method == "standardized":
            if not self._base.all():
                spread = _spread(values[self._base], None if valid is None else valid[self._base])
                varies &= spread > noise
            values *= ratio(np.ones(1), spread, 0.0)
            squares = ratio(squares, spread**2, 0.0)
        elif self.settings.method == "zscore":
            for rows, base in self._groups:
                spread = _spread(values[base], None if valid is None else valid[base], centre=True)
                values[rows] *= ratio(spread > noise, spread, 0.0)  # ice-bound months stay at 0
            squares = column_squares(values)
            varies &= squares > 0
        return varies, squares

    def _drop_sparse(
        self, cells: np.ndarray, raw: np.ndarray, tally: Tally
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Cells with enough dates, their float64 values with 0 in gaps, and where they exist."""
        valid = np.isfinite(raw)
        if valid.all():
            return cells, raw.astype(np.float64, order="C"), None
        counts = valid.view(np.uint8).sum(axis=0, dtype=np.int32)
        enough = (counts * 100 >= self.settings.min_valid * len(raw)) & (counts >= FEWEST_DATES)
        tally.empty += int((counts == 0).sum())
        tally.sparse += int((~enough & (counts > 0)).sum())
        values = raw.compress(enough, axis=1).astype(np.float64)
        if (counts[enough] == len(raw)).all():
            return cells[enough], values, None
        valid = valid.compress(enough, axis=1)
        values[~valid] = 0.0
        return cells[enough], values, valid

    def _detrend(self, values: np.ndarray, valid: np.ndarray | None) -> None:
        time = self.timeline.ticks - self.timeline.ticks[self._period].mean()
        powers = np.array([np.ones_like(time), time, time**2]) * self._period
        if valid is None:
            count, sum_t, sum_tt = powers.sum(axis=1, keepdims=True)
        else:
            count, sum_t, sum_tt = product(powers, valid.astype(np.float64))
        sum_x, sum_tx = product(powers[:2], values)
        slope = ratio(count * sum_tx - sum_t * sum_x, count * sum_tt - sum_t**2, 0.0)
        values -= np.outer(time, slope) + ratio(sum_x - slope * sum_t, count, 0.0)
        if valid is not None:
            values *= valid


def _as_slice(rows: np.ndarray) -> slice | np.ndarray:
    """Evenly spaced rows as a slice, which numpy works on in place."""
    gaps = set(np.diff(rows).tolist()) or {1}
    return slice(rows[0], rows[-1] + 1, gaps.pop()) if len(gaps) == 1 else rows


def _mean(values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
    return values.mean(axis=0) if valid is None else ratio(values.sum(axis=0), valid.sum(axis=0))


def _counts(values: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
    return np.array(len(values)) if valid is None else valid.sum(axis=0)


def _spread(values: np.ndarray, valid: np.ndarray | None, centre: bool = False) -> np.ndarray:
    """The root mean square; with `centre`, the standard deviation."""
    counts = _counts(values, valid)
    squares = ratio(column_squares(values), counts, 0.0)
    if centre:
        squares = np.maximum(squares - ratio(values.sum(axis=0), counts, 0.0) ** 2, 0.0)
    return np.sqrt(squares)
