"""The one rule for numbers that stand for missing values without being declared. It is ours.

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

from collections.abc import Collection
from enum import Enum
from typing import NamedTuple

import numpy as np

from .quantity import Quantity
from .survey import Occurrence, Survey, odd_stride, thinned

# The distances of the table above, in tails.
_CERTAIN = 10.0
_REPEATED_APART = 1
_TWICE_APART = 3
_ZERO_APART = 0.25
_ZERO_APART_IF_THIN = 0.1  # where the data thin out towards 0
_CODE_LIKE_APART = 0.5
_LONE_CODE_LIKE_CERTAIN = 2
_LONE_CODE_LIKE_AMBIGUOUS = 4
_NAMED_APART = 0.25  # for a code that the user named without saying for which input

_MAX_CODES = 8  # at one end of the range
_NEIGHBOURS = 10  # values of the rest that show how densely it ends
_MAX_CLASSES = 32
_INTEGER_TYPE_ENDS = {255, -128, -127, -32768, -32767, 32767, 65535, 65534}
# Those of 32 bits also as float32 rounds them up.
_INTEGER_TYPE_ENDS |= {-(2**31), 1 - 2**31, 2**31 - 1, 2**31, 2**32 - 1, 2**32}

HUGE = 1e19  # fills lie above this, but so do data, such as ozone in molecules per cm²
ALWAYS_FILL = 9e98  # from here on every number is a fill, as 1e99 and the largest float64 are
_FAR_FACTOR = 1e6  # numbers that differ by this factor are not of one quantity
_MAX_FILL_KINDS = 4  # in one file
_DISTINCT_SAMPLE_VALUES = 100_000


def _customary_fill_sizes() -> np.ndarray:
    """The magnitudes of the huge numbers that software writes for missing values, in float32."""
    sizes = [1e20, 9.999e20, 1e38]
    for digits in ("1", "9", "9.9", "9.99", "9.999", "9.9999", "9.99999"):
        sizes += [float(f"{digits}e{power}") for power in range(30, 38)]
    # NetCDF's default, Surfer's blank, the largest float32 and 2¹⁰⁰, each to any number of digits.
    for size in (9.969209968386869e36, 1.701410009187828e38, 3.4028234663852886e38, 2.0**100):
        sizes += [float(f"{size:.{decimals}e}") for decimals in range(1, 9)]
    with np.errstate(over="ignore"):
        single = np.unique(np.array(sizes).astype(np.float32))
    return single[np.isfinite(single)]


_FILL_SIZES = _customary_fill_sizes()


def are_fills(values: np.ndarray) -> np.ndarray:
    """Flag the values that are customary huge fills, of either sign, in single or double precision.

    Each is judged alone, so the answer is the same however a file is cut into windows.
    """
    flags = (values > HUGE) | (values < -HUGE)
    sizes = np.abs(values[flags])
    with np.errstate(over="ignore"):
        single = sizes.astype(np.float32, copy=False)
        is_fill = sizes >= sizes.dtype.type(ALWAYS_FILL)
    if len(sizes):
        in_range = (single.min() <= _FILL_SIZES) & (single.max() >= _FILL_SIZES)
        is_fill |= np.isin(single, _FILL_SIZES[in_range])
    flags[flags] = is_fill  # of the huge values, only the fills stay flagged
    return flags


def is_ordinary(sample: np.ndarray) -> bool:
    """Whether a file's data lie so far below `HUGE` that any value above it must be a fill."""
    finite = sample[np.isfinite(sample)].astype(np.float64)
    sizes = np.unique(np.abs(finite))
    is_large = sizes > HUGE / _FAR_FACTOR
    large_count = int((is_large & ~are_fills(sizes)).sum())
    small_count = int((~is_large).sum())
    return large_count <= min(_MAX_FILL_KINDS, small_count)


def distinct(values: np.ndarray) -> np.ndarray:
    """The different numbers in a flat sample, or in an evenly thinned part of a large one."""
    values = values[~np.isnan(values)]
    stride = odd_stride(len(values), _DISTINCT_SAMPLE_VALUES)
    return np.unique(values[::stride]).astype(float)


class Verdict(Enum):
    """What a value is taken for."""

    DATA = "data"
    DOUBTFUL = "data, with a warning"
    AMBIGUOUS = "the user must say"
    CODE = "missing"


def code_digits(value: float) -> int:
    """The number of digits of a value that is written like a code, and 0 for any other.

    That is one digit over and over, the end of an integer type, or -1000, -10000 and so on.

    >>> [code_digits(value) for value in (-99.9, 8888, -9.99e8, 32767, -1000, 88, 0.99, 45.2)]
    [3, 4, 3, 5, 4, 0, 0, 0]
    """
    mantissa, _, _ = f"{abs(value):.6e}".partition("e")
    digits = mantissa.replace(".", "").rstrip("0")
    if value in _INTEGER_TYPE_ENDS or (digits == "1" and value <= -1000):
        return len(f"{abs(value):.0f}")
    if len(set(digits)) != 1 or abs(value) <= 9:
        return 0
    min_digits = 2 if digits[0] == "9" else 3
    return len(digits) if len(digits) >= min_digits else 0


class _Rest(NamedTuple):
    """The values that are taken for data, as seen from one end of the range.

    end: the outermost of them.
    tail: from their median to `end`.
    stretch: the width that the outermost `_NEIGHBOURS` cover; infinite if there are too few.
    skewed: whether this tail is much the longer, as the upper one of rain is.
    """

    end: float
    tail: float
    stretch: float
    skewed: bool

    @classmethod
    def of(cls, inwards: np.ndarray) -> _Rest:
        """Describe the different values, which are in order from this end inwards."""
        end = float(inwards[0])
        median = float(inwards[len(inwards) // 2])
        tail = abs(end - median)
        # Codes at the other end are no part of the other tail.
        possible_codes = min(_MAX_CODES, len(inwards) // 10)
        other_tail = abs(float(inwards[-1 - possible_codes]) - median)
        stretch = abs(end - inwards[_NEIGHBOURS]) if len(inwards) > _NEIGHBOURS else np.inf
        return cls(end, tail, float(stretch), skewed=tail > 2 * other_tail)

    def gap(self, value: float) -> float:
        """The empty space between this end and a value, in the data's units."""
        return abs(value - self.end)

    def distance(self, value: float) -> float:
        """The `gap` in tails."""
        return self.gap(value) / self.tail if self.tail else np.inf

    def is_across_zero(self, value: float) -> bool:
        """Whether the value is negative and this end is not."""
        return value < 0 <= self.end


def judge(
    survey: Survey, quantity: Quantity, named: Collection[float] = ()
) -> dict[float, Verdict]:
    """Give a verdict on each value of a variable that is not plainly data.

    named: codes that the user gave without saying for which input. They need only lie apart.

    >>> rain = np.arange(40.0) ** 1.5 / 5
    >>> judge(Survey.of(np.append(rain, [0, 0, 99.9, -5000, -5000])), Quantity())
    {-5000.0: <Verdict.CODE: 'missing'>, 99.9: <Verdict.DOUBTFUL: 'data, with a warning'>}
    """
    values = survey.distinct()
    if len(values) <= _MAX_CODES and all(map(code_digits, values)):  # as in a tile of open sea
        return {value: _judge_without_data(value) for value in values.tolist()}

    verdicts = _judge_end(values, survey, quantity, named)
    guessed_thousand = verdicts.get(-1000) is Verdict.CODE and -1000 not in named
    if guessed_thousand and quantity.unitless and _may_be_sea_floor(values):
        verdicts[-1000] = Verdict.DOUBTFUL

    are_few_integers = len(values) <= _MAX_CLASSES and not (values % 1).any()
    are_classes = quantity.unitless and are_few_integers
    remaining = values[~np.isin(values, list(verdicts))]
    for value, verdict in _judge_end(remaining[::-1], survey, quantity, named).items():
        # The numbers of classes are labels, so a high one is not far from anything.
        is_label = are_classes and value > 0 and value not in named
        verdicts[value] = Verdict.DOUBTFUL if is_label else verdict
    return verdicts


def _judge_without_data(value: float) -> Verdict:
    """Judge a value written like a code by its size alone, as there is no rest to compare with."""
    could_be_measured = -90 < value < 9000 or value == -1000
    return Verdict.DOUBTFUL if could_be_measured else Verdict.CODE


def _may_be_sea_floor(ascending: np.ndarray) -> bool:
    """Whether no value is positive, and some above -1000 are too low for the sea's temperature."""
    lowest_above = ascending[ascending > -1000].min(initial=0)
    return bool(ascending[-1] <= 0 and lowest_above < -5)


def _judge_end(
    inwards: np.ndarray, survey: Survey, quantity: Quantity, named: Collection[float]
) -> dict[float, Verdict]:
    """Judge the outermost of the different values, which are in order from one end inwards.

    Several codes may lie together, as 251 to 255 do, so the innermost gap is tried first.
    """
    verdicts: dict[float, Verdict] = {}
    most_codes = min(_MAX_CODES, len(inwards) - 1)
    for count in range(most_codes, 0, -1):
        outer = inwards[:count].tolist()
        # Codes are fewer than the values of the rest, unless they are plain to see.
        if 2 * count > len(inwards) and not all(map(code_digits, outer)):
            continue
        rest = _Rest.of(inwards[count:])
        verdicts = _judge_outer(outer, rest, survey, quantity, named)
        if verdicts[outer[-1]] in (Verdict.CODE, Verdict.AMBIGUOUS):
            break
    return {value: verdict for value, verdict in verdicts.items() if verdict is not Verdict.DATA}


def _judge_outer(
    outer: list[float], rest: _Rest, survey: Survey, quantity: Quantity, named: Collection[float]
) -> dict[float, Verdict]:
    """Judge each of the `outer` values against the `rest`, beginning with the outermost."""
    usual_times = min((occurrence.times for occurrence in survey.ends.values()), default=1)
    verdicts = {}
    data_lie_beyond = False
    for value in outer:
        times = _repeat_count(survey.ends[value], usual_times)
        if quantity.is_natural(value) or (times == 1 and data_lie_beyond):
            verdict = Verdict.DATA
        elif code_digits(value):
            verdict = _judge_written_like_code(value, times, rest)
        else:
            verdict = _judge_ordinary(value, times, rest, survey)
        if value == 0 and quantity.called_amount and verdict is Verdict.CODE:
            verdict = Verdict.DATA if _is_regular(0, survey) else Verdict.AMBIGUOUS
        if value in named and _lies_apart(value, rest, survey, quantity):
            verdict = Verdict.CODE
        if verdict is Verdict.DATA:
            data_lie_beyond = True
        verdicts[value] = verdict
    return verdicts


def _repeat_count(occurrence: Occurrence, usual_times: int) -> int:
    """How often a value counts as occurring.

    Resampling copies every cell, so a value on one date that is hardly commoner than the others
    counts once.
    """
    on_one_date = occurrence.first == occurrence.last
    if on_one_date and occurrence.times <= 4 * usual_times:
        return 1
    return occurrence.times


def _judge_written_like_code(value: float, times: int, rest: _Rest) -> Verdict:
    """The second and third rows of the module's table."""
    gap = rest.gap(value)
    distance = rest.distance(value)
    is_apart = distance > _CODE_LIKE_APART
    if rest.is_across_zero(value) and gap > min(rest.stretch, rest.tail / 10):
        return Verdict.CODE
    if gap < abs(value) / 2:  # of the data's own size, as 999 hPa is
        is_heaped = times > 2 and is_apart and gap > max(rest.stretch, abs(value) / 10)
        return Verdict.AMBIGUOUS if is_heaped else Verdict.DATA
    if times > 1:
        return Verdict.CODE if is_apart else Verdict.DOUBTFUL
    # A cloudburst may be several times the next largest, and may happen to be 99.9 mm.
    may_be_chance = rest.skewed and code_digits(value) <= 3
    certain_distance = _CERTAIN if may_be_chance else _LONE_CODE_LIKE_CERTAIN
    if distance > certain_distance:
        return Verdict.CODE
    if distance > _LONE_CODE_LIKE_AMBIGUOUS:
        return Verdict.AMBIGUOUS
    return Verdict.DOUBTFUL if is_apart else Verdict.DATA


def _judge_ordinary(value: float, times: int, rest: _Rest, survey: Survey) -> Verdict:
    """The first row of the module's table, for a value that is not written like a code."""
    gap = rest.gap(value)
    distance = rest.distance(value)
    if abs(value) > max(HUGE, _FAR_FACTOR * abs(rest.end)):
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
    if value == 0 and times >= 5:
        is_apart = _zero_lies_apart(rest, survey)
    elif times > 2:
        is_apart = distance > _REPEATED_APART
    else:
        is_apart = distance > _TWICE_APART
    return Verdict.AMBIGUOUS if is_apart and not _is_regular(value, survey) else Verdict.DATA


def _zero_lies_apart(rest: _Rest, survey: Survey) -> bool:
    """Whether 0 is far enough from the rest to be a code. Less will do if they thin out towards it.

    Rain that is recorded from 1 mm also leaves a gap, but is commonest right beside it. With 0 for
    cloud, MODIS NDVI of the Atacama has a gap of under a quarter of a tail, and thins out.
    """
    thins_out = survey.share_between(rest.end, 1.25 * rest.end) < 0.01
    least_distance = _ZERO_APART_IF_THIN if thins_out else _ZERO_APART
    return rest.distance(0) > least_distance


def _has_floor_at_zero(survey: Survey) -> bool:
    """Whether 0 is over three times as common as any of the values just above it."""
    positive = sorted(value for value in survey.ends if value > 0)
    times_just_above = [survey.ends[value].times for value in positive[:_NEIGHBOURS]]
    return survey.ends[0].times > 3 * max(times_just_above)


def _is_regular(value: float, survey: Survey) -> bool:
    likely_codes = [end for end in survey.ends if code_digits(end)]
    return survey.is_regular(value, likely_codes)


def _lies_apart(value: float, rest: _Rest, survey: Survey, quantity: Quantity) -> bool:
    """The milder test for a code that the user has named, though perhaps for another input."""
    if quantity.is_natural(value) or (value == 0 and _is_regular(0, survey)):
        return False
    if rest.is_across_zero(value):
        return True
    if rest.gap(value) <= rest.stretch:
        return rest.distance(value) > _REPEATED_APART
    if value == 0:
        return _zero_lies_apart(rest, survey)
    return rest.distance(value) > _NAMED_APART


def may_hold_codes(window: np.ndarray, quantity: Quantity) -> bool:
    """A quick look at a part of a variable. If it shows nothing, the whole need not be surveyed.

    A code lies at least as far from the rest of a part as from the rest of the whole. The part's
    tail may be twice as long, so the distances here are half of those in `judge`.
    """
    sample = thinned(window)
    lowest = sample.min(initial=np.inf)
    highest = sample.max(initial=-np.inf)
    outside_sample = (window < lowest) | (window > highest)
    rare_values, counts = np.unique(window[outside_sample], return_counts=True)
    lone_values = set(rare_values[counts == 1].tolist())
    values = np.union1d(sample, rare_values).astype(float)
    if len(values) <= 2 * _MAX_CODES:
        return not all(map(quantity.is_natural, values))
    for inwards in (values, values[::-1]):
        for count, value in enumerate(inwards[:_MAX_CODES].tolist(), 1):
            rest = _Rest.of(inwards[count:])
            if not quantity.is_natural(value) and _is_suspect(value, rest, value in lone_values):
                return True
    return False


def _is_suspect(value: float, rest: _Rest, is_lone: bool) -> bool:
    """Whether an outer value of a part of a variable could be a code in the whole."""
    distance = rest.distance(value)
    across_zero = rest.is_across_zero(value)
    if distance < _ZERO_APART_IF_THIN / 2 and not across_zero:
        return False
    below_floor = across_zero and (value % 1 == 0 or rest.end == 0)
    if value == 0 or code_digits(value) or below_floor:
        return True
    least_distance = _CERTAIN if is_lone else _REPEATED_APART
    return distance > least_distance / 2


def heaped_codes(series: np.ndarray) -> list[float]:
    """Values written like a code that lie among a series' data, but are far commoner than any.

    So 999.9 hPa is data, unless it is there five times or more, and over twice as often as the
    commonest other value but 0.
    """
    values, counts = np.unique(series[~np.isnan(series)], return_counts=True)
    common = np.flatnonzero(counts > 4)
    is_at_end = (common == 0) | (common == len(values) - 1)
    inner = common[~is_at_end]
    suspects = [position for position in inner if code_digits(values[position]) >= 3]
    other_values = np.delete(values, suspects)
    other_counts = np.delete(counts, suspects)
    usual_count = other_counts[other_values != 0].max(initial=2)
    return [float(values[position]) for position in suspects if counts[position] > 2 * usual_count]
