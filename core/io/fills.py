"""The one rule for numbers that stand for missing values without being declared.

A measurement does not repeat exactly far from all other measurements. A bound of the quantity, such
as no rain or a saturated sensor, does repeat, but other values come right up to it. So a value is
judged by its *distance*: the empty gap between it and the rest, in *tails*, where a tail reaches
from the median of the different values to the end of the rest on that side.

| The value | Is a code beyond | Needs the user's word beyond |
|---|---|---|
| repeats | 10 tails | 1 tail; 3 if it occurs twice; a quarter or less for 0 |
| repeats, and is written like a code (-99.9, 8888, 32767) | half a tail | |
| occurs once, and is written like a code | 2 tails; 10 if short, on a skewed side | 4 tails |

Any other lone value is data. The distances are judgements: 10 tails are about 30 standard
deviations of normal data.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from enum import Enum
from typing import NamedTuple

import numpy as np

from .survey import Occurrence, Survey, thinned

_CERTAIN = 10.0  # tails
_MOST_CODES = 8  # at one end of the range
_NEIGHBOURS = 10  # values of the rest that show how densely it ends
_MOST_CLASSES = 32
_TYPE_ENDS = {255, -128, -127, -32768, -32767, 32767, 65535, 65534}
_TYPE_ENDS |= {-(2**31), 1 - 2**31, 2**31 - 1, 2**31, 2**32 - 1, 2**32}  # float32 rounds them up
_AMOUNT_UNIT = re.compile(
    r"(?<![a-z])(mm|millimet(er|re)s?|cm|inch(es)?|kg[ /]?m|m3|m\^3|cfs|counts?)(?![a-z])", re.I
)
_METRES = re.compile(r"m|met(er|re)s?|ft|feet", re.I)
_MAY_BE_AMOUNT = re.compile(r"m|met(er|re)s?|m of water.*|%|h|hours?|days?", re.I)
# Names are matched as whole words, so that Ukraine is no rain.
_AMOUNT_WORD = re.compile(
    r"mm|tp|pr|rr|ppt|prcp|swe|counts?|rain(fall)?|precip(itation)?|pluies?|lluvias?|chuvas?"
    r"|snow(fall)?|runoff|discharge|(stream)?flow|burn(ed|t)?|fires?|sunshine|concentration"
)
_HEIGHT_WORD = re.compile(r"depths?|elev(ation)?|bathy(metry)?|e?topo(graphy)?|altitude")
_NO_UNIT = re.compile(r"^(1|-|n/?a|)$|none|less|class|flag|categ|code|index|type", re.I)

HUGE = 1e19  # fills lie above this, but so do data, such as ozone in molecules per cm²
BEYOND = 9e98  # from here on every number is a fill, as 1e99 and the largest float64 are
_MOST_KINDS = 4  # of fill in one file
_ROUND = [
    float(f"{digits}e{power}")
    for digits in ("1", "9", "9.9", "9.99", "9.999", "9.9999", "9.99999")
    for power in range(30, 38)
]
# NetCDF's default, Surfer's blank, the largest float32 and 2¹⁰⁰, each to any number of digits.
_NAMED = [
    float(f"{size:.{digits}e}")
    for size in (9.969209968386869e36, 1.701410009187828e38, 3.4028234663852886e38, 2.0**100)
    for digits in range(1, 9)
]
with np.errstate(over="ignore"):
    _SIZES = np.unique(np.array([1e20, 9.999e20, 1e38, *_ROUND, *_NAMED]).astype(np.float32))
_SIZES = _SIZES[np.isfinite(_SIZES)]


def are_fills(values: np.ndarray) -> np.ndarray:
    """Which values are customary fills, of either sign, in single or double precision.

    Each is judged alone, so the answer is the same however a file is cut into windows.
    """
    found = (values > HUGE) | (values < -HUGE)
    sizes = np.abs(values[found])
    with np.errstate(over="ignore"):
        single = sizes.astype(np.float32, copy=False)
        fills = sizes >= sizes.dtype.type(BEYOND)
    if len(sizes):
        fills |= np.isin(single, _SIZES[(single.min() <= _SIZES) & (single.max() >= _SIZES)])
    found[found] = fills
    return found


def is_ordinary(sample: np.ndarray) -> bool:
    """Whether a file's data lie so far below `HUGE` that any value above it must be a fill."""
    sizes = np.unique(np.abs(sample[np.isfinite(sample)].astype(np.float64)))
    large = int(((sizes > HUGE / 1e6) & ~are_fills(sizes)).sum())
    return large <= _MOST_KINDS and large <= int((sizes <= HUGE / 1e6).sum())


def distinct(values: np.ndarray) -> np.ndarray:
    """The different numbers in a flat sample, or in an evenly thinned part of a large one."""
    values = values[~np.isnan(values)]
    return np.unique(values[:: len(values) // 100_000 | 1]).astype(float)


class Verdict(Enum):
    """What a value is taken for."""

    DATA = "data"
    DOUBTFUL = "data, with a warning"
    AMBIGUOUS = "the user must say"
    CODE = "missing"


class Quantity(NamedTuple):
    """What a variable's unit and name tell of the values that it can take."""

    amount: bool = False  # by its unit; as rain, of which there can be none
    height: bool = False
    unitless: bool = False
    called_amount: bool = False  # by its name alone, so a 0 far from the rest is asked about

    @classmethod
    def of(cls, units: str, name: str) -> Quantity:
        """A name counts only where the unit leaves the matter open."""
        words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
        unitless = bool(_NO_UNIT.search(units))
        called_height = unitless and any(map(_HEIGHT_WORD.fullmatch, words))
        may_be_amount = unitless or bool(_MAY_BE_AMOUNT.fullmatch(units))
        return cls(
            amount=bool(_AMOUNT_UNIT.search(units)),
            height=called_height or bool(_METRES.fullmatch(units)),
            unitless=unitless,
            called_amount=may_be_amount and any(map(_AMOUNT_WORD.fullmatch, words)),
        )

    def is_natural(self, value: float) -> bool:
        """No rain, freezing sea water and a round depth repeat however far the rest may be."""
        freezing = -1.95 < value < -1.65 or 271.2 < value < 271.5
        round_depth = self.height and -11_000 < value < 0 and value % 100 == 0
        return freezing or round_depth or (self.amount and value == 0)


def code_digits(value: float) -> int:
    """The number of digits of a value that is written like a code, and 0 for any other.

    That is one digit over and over, the end of an integer type, or -1000, -10000 and so on.

    >>> [code_digits(value) for value in (-99.9, 8888, -9.99e8, 32767, -1000, 88, 0.99, 45.2)]
    [3, 4, 3, 5, 4, 0, 0, 0]
    """
    digits = f"{abs(value):.6e}".partition("e")[0].replace(".", "").rstrip("0")
    if value in _TYPE_ENDS or (digits == "1" and value <= -1000):
        return len(f"{abs(value):.0f}")
    repeated = len(set(digits)) == 1 and len(digits) >= (2 if digits[0] == "9" else 3)
    return len(digits) if repeated and abs(value) > 9 else 0


class _Rest(NamedTuple):
    """The other values, as seen from one end of the range."""

    end: float
    tail: float
    stretch: float  # that its outermost `_NEIGHBOURS` values cover; infinite if it has too few
    skewed: bool  # whether this tail is much the longer, as the upper one of rain is
    positive: bool  # whether this end is at or above 0

    @classmethod
    def of(cls, inwards: np.ndarray) -> _Rest:
        """From its different values, in order from this end."""
        end = float(inwards[0])
        middle = float(inwards[len(inwards) // 2])
        tail = abs(end - middle)
        # Codes at the other end are no part of the other tail.
        other_end = float(inwards[-1 - min(_MOST_CODES, len(inwards) // 10)])
        stretch = abs(end - inwards[_NEIGHBOURS]) if len(inwards) > _NEIGHBOURS else np.inf
        skewed = tail > 2 * abs(other_end - middle)
        return cls(end, tail, float(stretch), skewed, end >= 0)

    def distance(self, value: float) -> float:
        """From this end to a value, in tails."""
        return abs(value - self.end) / self.tail if self.tail else np.inf


def judge(
    survey: Survey, quantity: Quantity, named: Collection[float] = ()
) -> dict[float, Verdict]:
    """The verdict on each value that is not plainly data.

    `named` are codes that the user gave without saying for which input. They need only lie apart.

    >>> rain = np.arange(40.0) ** 1.5 / 5
    >>> judge(Survey.of(np.append(rain, [0, 0, 99.9, -5000, -5000])), Quantity())
    {-5000.0: <Verdict.CODE: 'missing'>, 99.9: <Verdict.DOUBTFUL: 'data, with a warning'>}
    """
    values = survey.distinct()
    if len(values) <= _MOST_CODES and all(map(code_digits, values)):  # as in a tile of open sea
        return {
            value: Verdict.DOUBTFUL if -90 < value < 9000 or value == -1000 else Verdict.CODE
            for value in values.tolist()
        }
    classes = quantity.unitless and len(values) <= _MOST_CLASSES and not (values % 1).any()
    verdicts = _judge_end(values, survey, quantity, named)
    if quantity.unitless and values[-1] <= 0 and verdicts.get(-1000) is Verdict.CODE:
        deepest = values[values > -1000].min(initial=0)
        if deepest < -5 and -1000 not in named:  # too cold for the sea, so perhaps its floor
            verdicts[-1000] = Verdict.DOUBTFUL
    remaining = values[~np.isin(values, list(verdicts))]
    for value, verdict in _judge_end(remaining[::-1], survey, quantity, named).items():
        # The numbers of classes are labels, so a high one is not far from anything.
        is_label = classes and value > 0 and value not in named
        verdicts[value] = Verdict.DOUBTFUL if is_label else verdict
    return verdicts


def _judge_end(
    inwards: np.ndarray, survey: Survey, quantity: Quantity, named: Collection[float]
) -> dict[float, Verdict]:
    """Several codes may lie together, as 251 to 255 do, so the innermost gap is tried first."""
    usual_times = min((seen.times for seen in survey.ends.values()), default=1)
    verdicts: dict[float, Verdict] = {}
    for count in range(min(_MOST_CODES, len(inwards) - 1), 0, -1):
        outer = inwards[:count].tolist()
        # Codes are fewer than the values of the rest, unless they are plain to see.
        if 2 * count > len(inwards) and not all(map(code_digits, outer)):
            continue
        rest = _Rest.of(inwards[count:])
        verdicts = {}
        data_beyond = False
        for value in outer:
            times = _repeats(survey.ends[value], usual_times)
            if quantity.is_natural(value) or (times == 1 and data_beyond):
                verdict = Verdict.DATA
            elif code_digits(value):
                verdict = _judge_written_like_code(value, times, rest)
            else:
                verdict = _judge_ordinary(value, times, rest, survey)
            if value == 0 and quantity.called_amount and verdict is Verdict.CODE:
                verdict = Verdict.DATA if _is_regular(0, survey) else Verdict.AMBIGUOUS
            if value in named and _lies_apart(value, rest, survey, quantity):
                verdict = Verdict.CODE
            data_beyond |= verdict is Verdict.DATA
            verdicts[value] = verdict
        if verdicts[outer[-1]] in (Verdict.CODE, Verdict.AMBIGUOUS):
            break
    return {value: verdict for value, verdict in verdicts.items() if verdict is not Verdict.DATA}


def _repeats(seen: Occurrence, usual_times: int) -> int:
    """1 for a value on one date that is no commoner than others: resampling copies every cell."""
    return seen.times if seen.first != seen.last or seen.times > 4 * usual_times else 1


def _judge_written_like_code(value: float, times: int, rest: _Rest) -> Verdict:
    gap = abs(value - rest.end)
    distance = rest.distance(value)
    if value < 0 and rest.positive and gap > min(rest.stretch, rest.tail / 10):
        return Verdict.CODE
    if gap < abs(value) / 2:  # of the data's own size, as 999 hPa is
        heaped = times > 2 and distance > 0.5 and gap > max(rest.stretch, abs(value) / 10)
        return Verdict.AMBIGUOUS if heaped else Verdict.DATA
    if times > 1:
        return Verdict.CODE if distance > 0.5 else Verdict.DOUBTFUL
    # A cloudburst may be several times the next largest, and may happen to be 99.9 mm.
    may_be_chance = rest.skewed and code_digits(value) <= 3
    if distance > (_CERTAIN if may_be_chance else 2):
        return Verdict.CODE
    if distance > 4:
        return Verdict.AMBIGUOUS
    return Verdict.DOUBTFUL if distance > 0.5 else Verdict.DATA


def _judge_ordinary(value: float, times: int, rest: _Rest, survey: Survey) -> Verdict:
    gap = abs(value - rest.end)
    distance = rest.distance(value)
    if abs(value) > max(HUGE, 1e6 * abs(rest.end)):
        return Verdict.CODE
    # One map is too little to tell by: a dry day may have one shower. Its series is judged.
    if times == 1 or survey.dates == 1:
        return Verdict.DATA
    if rest.stretch == np.inf:  # too few values to show a tail, as in a dry month
        plainly_far = value < -100 * max(1, abs(rest.end), rest.tail)
        return Verdict.CODE if plainly_far else Verdict.DATA
    beyond_rounding = value % 1 == 0 or gap > rest.stretch
    if value < 0 and beyond_rounding and rest.end == 0 and _has_floor_at_zero(survey):
        return Verdict.CODE  # as -1 or -8.8 under the zeros of rain
    if gap <= rest.stretch:
        return Verdict.DATA
    if distance > _CERTAIN:
        return Verdict.CODE
    apart = distance > (1 if times > 2 else 3)
    if value == 0 and times >= 5:
        apart = _zero_lies_apart(rest, survey)
    return Verdict.AMBIGUOUS if apart and not _is_regular(value, survey) else Verdict.DATA


def _zero_lies_apart(rest: _Rest, survey: Survey) -> bool:
    """Rain that is recorded from 1 mm also leaves a gap, but is commonest right beside it.

    With 0 for cloud, MODIS NDVI of the Atacama has a gap of under a quarter of a tail, and thins
    out towards it.
    """
    distance = rest.distance(0)
    thins_out = survey.share_between(rest.end, 1.25 * rest.end) < 0.01
    return distance > (0.1 if thins_out else 0.25)


def _has_floor_at_zero(survey: Survey) -> bool:
    """Whether 0 is much commoner than the values just above it."""
    above = sorted(value for value in survey.ends if value > 0)[:_NEIGHBOURS]
    return survey.ends[0].times > 3 * max(survey.ends[value].times for value in above)


def _is_regular(value: float, survey: Survey) -> bool:
    return survey.is_regular(value, [code for code in survey.ends if code_digits(code)])


def _lies_apart(value: float, rest: _Rest, survey: Survey, quantity: Quantity) -> bool:
    if quantity.is_natural(value) or (value == 0 and _is_regular(0, survey)):
        return False
    if value < 0 and rest.positive:
        return True
    if abs(value - rest.end) <= rest.stretch:
        return rest.distance(value) > 1
    return _zero_lies_apart(rest, survey) if value == 0 else rest.distance(value) > 0.25


def may_hold_codes(window: np.ndarray, quantity: Quantity) -> bool:
    """A quick look at a part of a variable. If it shows nothing, the whole need not be surveyed.

    A code lies at least as far from the rest of a part as from the rest of the whole. The part's
    tail may be twice as long, so the distances here are half of those in `judge`.
    """
    sample = thinned(window)
    beyond = (window < sample.min(initial=np.inf)) | (window > sample.max(initial=-np.inf))
    rare, counts = np.unique(window[beyond], return_counts=True)
    lone = set(rare[counts == 1].tolist())
    values = np.union1d(sample, rare).astype(float)
    if len(values) <= 2 * _MOST_CODES:
        return not all(map(quantity.is_natural, values))
    for inwards in (values, values[::-1]):
        for count, value in enumerate(inwards[:_MOST_CODES].tolist(), 1):
            rest = _Rest.of(inwards[count:])
            distance = rest.distance(value)
            if quantity.is_natural(value) or (distance < 0.05 and not value < 0 <= rest.end):
                continue
            below_floor = value < 0 <= rest.end and (value % 1 == 0 or rest.end == 0)
            if value == 0 or code_digits(value) or below_floor:
                return True
            if distance > (_CERTAIN / 2 if value in lone else 0.5):
                return True
    return False


def heaped_codes(series: np.ndarray) -> list[float]:
    """Values written like a code that lie among a series' data, but are far commoner than any.

    So 999.9 hPa is data, unless it is there over twice as often as the commonest other value.
    """
    values, counts = np.unique(series[~np.isnan(series)], return_counts=True)
    common = np.flatnonzero(counts > 4)
    inner = common[(common > 0) & (common < len(values) - 1)]
    suspects = [place for place in inner if code_digits(values[place]) >= 3]
    others = np.delete(counts, suspects)
    usual = others[np.delete(values, suspects) != 0].max(initial=2)
    return [float(values[place]) for place in suspects if counts[place] > 2 * usual]
