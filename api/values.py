"""An array without the values that stand for missing data, by the rules that the plugin has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError
from ..core.io import fills
from ..core.io.cf.codes import has_huge
from ..core.io.cf.declared import Declared
from ..core.io.cf.packing import Packing
from ..core.io.cf.stored import Range, Stored, StoredType, value_range
from ..core.io.cf.valid_range import exceeds
from ..core.io.cf.values import ValueRules
from ..core.io.fills import Verdict
from ..core.io.missing import Missing, code_text, is_suspect
from ..core.io.quantity import Quantity
from ..core.io.survey import Survey, WindowTally
from .masks import Mask, float_type, with_nan
from .variables import NamedLog, declared_of, stored_dtype
from .windows import Window, map_windows, windows_of

_SAMPLED_CHUNKS = 3


class _Findings(NamedTuple):
    """What a first look at one window shows.

    codes: those of the mask that occur in it.
    has_huge: whether it has values of the size of fills.
    extremes: of its other stored numbers.
    is_suspect: whether those may include an undeclared code.
    """

    codes: list[float]
    has_huge: bool
    extremes: Range
    is_suspect: bool


def without_codes(values: Any, array: xr.DataArray, parent: Any, name: str, missing: str) -> Any:
    """Return an array's physical values, with NaN where they are not data.

    Of a Dask array only some chunks are looked at beforehand. The others are checked as they are
    computed, so that an array without codes is not read twice.

    values: the numpy or Dask array of `array`, with its dates first. It is not changed.
    array: `decoded`, and `parent` what the user gave.
    missing: the user's codes for this input, as `Missing.parse` reads them.
    """
    declared = declared_of(array, parent)
    return _masked(values, declared, stored_dtype(array), name, Missing.parse(missing))


def without_declared(values: np.ndarray, array: xr.DataArray, parent: Any, name: str) -> np.ndarray:
    """Do the same for series, but leave undeclared codes to be judged series by series."""
    declared = replace(declared_of(array, parent), complete=True)
    return _masked(values, declared, stored_dtype(array), name, Missing(guess=False))


def _masked(values: Any, declared: Declared, dtype: np.dtype, name: str, user: Missing) -> Any:
    if values.dtype.kind == "b" or not values.size:
        return values
    rules, mask = _rules(values, declared, dtype, name, user)
    on_dask = not isinstance(values, np.ndarray)
    look = partial(_look, mask=mask, quantity=rules.quantity, undeclared=rules.undeclared)
    findings = map_windows(look, values, _first_windows(values))
    mask = _with_findings(mask, rules, findings)
    valid = mask.valid
    has_invalid = valid is not None and any(exceeds(part.extremes, valid) for part in findings)
    # Invalid values may have hidden a code from the first look.
    is_screened = has_invalid or any(finding.is_suspect for finding in findings)
    undeclared = _undeclared_codes(values, mask, rules) if is_screened else []
    mask = replace(mask, codes=(*mask.codes, *undeclared))
    if on_dask:
        function: Any = mask
        if rules.undeclared.guess and not is_screened:
            function = partial(_checked, mask=mask, quantity=rules.quantity, name=name)
        meta = np.empty((0,) * values.ndim, float_type(values))
        return values.map_blocks(function, dtype=meta.dtype, meta=meta)
    has_codes = any(finding.codes or finding.has_huge for finding in findings)
    if not (has_codes or has_invalid or undeclared or mask.user_codes or mask.rescales):
        return values
    result = np.empty_like(values, float_type(values))
    for window in windows_of(values):
        result[window] = mask(values[window])
    return result


def _rules(
    values: Any, declared: Declared, dtype: np.dtype, name: str, user: Missing
) -> tuple[ValueRules, Mask]:
    """Settle the rules on the array's stored numbers, and return them with a mask of its codes."""
    applied = Packing(*declared.any_scaling)
    as_unpacked = Mask(applied, applied, integers=dtype.kind != "f")

    def read(bands: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        return as_unpacked.repacked(np.asarray(values[bands])).reshape(len(bands), 1, -1)

    def read_chunks() -> Iterator[np.ndarray]:
        for window in windows_of(values):
            yield as_unpacked.repacked(np.asarray(values[window]))

    map_shape = (1, values.size // len(values))
    stored = Stored(
        name, read, np.arange(len(values)), map_shape, dtype, 1, read_chunks=read_chunks
    )
    stored_type = StoredType.of(dtype, declared.unsigned)
    rules = ValueRules(declared, stored, stored_type, NamedLog(name), user)
    user_codes = StoredType.of(float_type(values), unsigned=False).as_stored(user.codes)
    mask = replace(
        as_unpacked,
        intended=rules.packing,
        codes=(*rules.codes.certain, *rules.codes.presumed),
        user_codes=tuple(user_codes),
    )
    return rules, mask


def _first_windows(values: Any) -> list[Window]:
    """Return all the windows of a numpy array, or a few evenly spread chunks of a Dask array."""
    windows = windows_of(values)
    if isinstance(values, np.ndarray):
        return windows
    numbers = np.unique(np.linspace(0, len(windows) - 1, _SAMPLED_CHUNKS).astype(int))
    return [windows[number] for number in numbers]


def _look(
    window: np.ndarray, _: Window, mask: Mask, quantity: Quantity, undeclared: Missing
) -> _Findings:
    """Take a first look at a window. One with nothing to mask is not copied."""
    stored = mask.repacked(window)
    low, high = value_range(stored)
    codes = [code for code in mask.codes if low <= code <= high and (stored == code).any()]
    is_huge = has_huge((low, high))
    if codes or is_huge or mask.user_codes:
        stored = mask.stored(window)
        low, high = value_range(stored)
    return _Findings(codes, is_huge, (low, high), is_suspect(stored, quantity, undeclared))


def _with_findings(mask: Mask, rules: ValueRules, findings: Sequence[_Findings]) -> Mask:
    """Have the rules judge the huge values and the valid range, if the first look calls for it."""
    for code in rules.codes.presumed:
        if any(code in finding.codes for finding in findings):
            rules.codes.report_presumed(code)
    if any(finding.has_huge for finding in findings):
        mask = replace(mask, any_huge=rules.sample.is_ordinary)
        rules.sample.report_huge()
    valid_range = rules.valid_range
    if any(valid_range.may_exclude(finding.extremes) for finding in findings):
        return replace(mask, valid=valid_range.confirmed)
    if valid_range.readings:  # for the chunks that were not looked at
        dates = rules.sample.date_count if valid_range.on_decimals else 0
        return replace(mask, valid=valid_range.readings[0], unconfirmed_dates=dates)
    return mask


def _undeclared_codes(values: Any, mask: Mask, rules: ValueRules) -> list[float]:
    """Survey the whole array, and return the stored numbers that the screen takes for codes."""
    survey = Survey(len(values), values.size // len(values))
    tally = partial(_tally, shape=values.shape, mask=mask, stride=survey.stride)
    for window_tally in map_windows(tally, values, windows_of(values)):
        survey.include(window_tally)
    screen = rules.screen()
    verdicts = screen.decide(survey)
    return [code for code, verdict in verdicts.items() if screen.report(code, verdict)]


def _tally(
    values: np.ndarray, window: Window, shape: Sequence[int], mask: Mask, stride: int
) -> WindowTally:
    """Tally one window of an array of `shape`, for a survey of that `stride`."""
    dates, *places = [np.arange(size)[span] for size, span in zip(shape, window)]
    cells = np.ravel(np.ravel_multi_index(np.ix_(*places), shape[1:]) if places else 0)
    return WindowTally.of(mask.stored(values).reshape(len(dates), -1), dates, cells, stride)


def _checked(chunk: np.ndarray, mask: Mask, quantity: Quantity, name: str) -> np.ndarray:
    """Mask a chunk that was not looked at beforehand. An undeclared code in it stops the call."""
    values = mask(chunk)
    stored = values
    if mask.applied.packed:
        stored = with_nan(mask.repacked(chunk), np.isnan(values))
    if stored.size and fills.may_hold_codes(stored, quantity):
        for code, verdict in fills.judge(Survey.of(stored), quantity).items():
            if verdict is Verdict.CODE:
                text = code_text(mask.intended.unpack(code))
                raise TeleconnectError(
                    f"A part of '{name}' holds the value {text}, far from the others "
                    f"there. If it is a code for missing data, set `missing` to {text}. "
                    "If it is a real value, set `missing` to 'none'."
                )
    return values
