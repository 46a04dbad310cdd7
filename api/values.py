"""An array without the values that stand for missing data, by the rule that the plugin has."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any, TypeVar

import numpy as np
import xarray as xr

from ..core.errors import TeleconnectError
from ..core.io import fills
from ..core.io.fills import Quantity, Verdict
from ..core.io.missing import Missing, Screen, code_text, is_suspect
from ..core.io.survey import Survey, Tally
from ..core.runtime.blocks import chunk_slices
from .calls import PROGRESS

T = TypeVar("T")
Window = tuple[slice, ...]

_WINDOW_VALUES = 2**20
_SAMPLED_CHUNKS = 3
_MOST_FLAGS = 16  # more different values than this outside a valid range show that it is stale


def without_codes(values: Any, array: xr.DataArray, name: str, missing: str) -> Any:
    """`values` is the numpy or Dask array of `array`, with its dates first. It is not changed.

    Of a Dask array only some chunks are looked at beforehand. The others are checked as they are
    computed, so that an array without codes is not read twice.
    """
    if values.dtype.kind == "b" or not values.size:
        return values
    asked = Missing.parse(missing)
    asked = asked._replace(named=tuple(_in_own_type(asked.named, values.dtype)))
    titles = [name, *(str(array.attrs.get(key, "")) for key in ("long_name", "standard_name"))]
    quantity = Quantity.of(str(array.attrs.get("units", "")), " ".join(titles))
    codes = _in_own_type([*asked.codes, *_flags(array, quantity)], values.dtype)
    valid = _valid_range(array)

    on_dask = not isinstance(values, np.ndarray)
    windows = _windows(values)
    if on_dask:
        numbers = np.unique(np.linspace(0, len(windows) - 1, _SAMPLED_CHUNKS).astype(int))
        windows = [windows[number] for number in numbers]
    look = partial(_is_suspect, codes=codes, quantity=quantity, asked=asked, valid=valid)
    if (asked.guess or asked.named or valid) and any(_each(look, values, windows)):
        codes += _judged(_survey(values, codes), name, quantity, asked, valid)
    elif on_dask and (asked.guess or valid):
        check = partial(
            _checked, name=name, codes=codes, quantity=quantity, valid=valid, guess=asked.guess
        )
        return values.map_blocks(
            check, dtype=_float_type(values), meta=np.empty((0,) * values.ndim)
        )
    elif not codes:
        return values
    if asked.codes:
        PROGRESS.log(f"'{name}': taken as missing: {', '.join(map(code_text, asked.codes))}.")
    mask = partial(_masked, codes=codes, huge=True)
    return values.map_blocks(mask, dtype=_float_type(values)) if on_dask else mask(values)


def _float_type(values: Any) -> np.dtype:
    return np.promote_types(values.dtype, np.float32)


def _in_own_type(codes: Sequence[float], dtype: np.dtype) -> list[float]:
    """-99.9 is another number in single precision."""
    with np.errstate(over="ignore"):
        return np.array(codes, dtype if dtype.kind == "f" else float).astype(float).tolist()


def _unpacked(numbers: Any, array: xr.DataArray) -> np.ndarray:
    """xarray unpacks the values, but leaves whole-numbered attributes in stored units."""
    numbers = np.ravel(numbers)
    if numbers.dtype.kind not in "iu":
        return numbers.astype(float) if numbers.dtype.kind == "f" else np.empty(0)
    # In the type and the order that xarray uses, so that equal numbers stay equal.
    physical = numbers.astype(_float_type(array))
    physical *= array.encoding.get("scale_factor", 1)
    physical += array.encoding.get("add_offset", 0)
    return physical.astype(float)


def _flags(array: xr.DataArray, quantity: Quantity) -> list[float]:
    """Among measurements they are missing. On a map of classes they are the data."""
    measured = not quantity.unitless or "scale_factor" in array.encoding
    if not measured or "flag_masks" in array.attrs:
        return []
    return _unpacked(array.attrs.get("flag_values", []), array).tolist()


def _valid_range(array: xr.DataArray) -> tuple[float, float] | None:
    ends = _unpacked(array.attrs.get("valid_range", []), array).tolist()
    if len(ends) != 2:
        low = _unpacked(array.attrs.get("valid_min", []), array).max(initial=-np.inf)
        high = _unpacked(array.attrs.get("valid_max", []), array).min(initial=np.inf)
        ends = [low, high]
    low, high = np.sort(_in_own_type(ends, array.dtype)).tolist()
    return (low, high) if np.isfinite([low, high]).any() else None


def _masked(values: np.ndarray, codes: Sequence[float], huge: bool) -> np.ndarray:
    """With NaN at the codes and, if `huge`, at the customary fills such as 1e20."""
    floats = values.astype(_float_type(values), copy=False)
    if not (codes or huge):
        return floats
    absent = np.isin(floats, codes)
    if huge:
        absent |= fills.are_fills(floats)
    return np.where(absent, np.nan, floats).astype(floats.dtype) if absent.any() else floats


def _is_suspect(
    window: np.ndarray,
    _: Window,
    codes: Sequence[float],
    quantity: Quantity,
    asked: Missing,
    valid: tuple[float, float] | None,
) -> bool:
    window = _masked(window, codes, False)
    outside = valid is not None and ((window < valid[0]) | (window > valid[1])).any()
    return bool(outside or is_suspect(window, quantity, asked))


def _windows(values: Any) -> list[Window]:
    """A Dask array's chunks, or runs of a numpy array's maps."""
    if isinstance(values, np.ndarray):
        dates = chunk_slices(len(values), 1, max(_WINDOW_VALUES // values[0].size, 1))
        return [(run, *(slice(0, size) for size in values.shape[1:])) for run in dates]
    edges = [np.cumsum([0, *sizes]).tolist() for sizes in values.chunks]
    return list(product(*(list(map(slice, axis, axis[1:])) for axis in edges)))


def _each(work: Callable[[np.ndarray, Window], T], values: Any, windows: list[Window]) -> list[T]:
    """The result of `work` on each window. Dask's are worked on where they lie."""
    if isinstance(values, np.ndarray):
        return [work(values[window], window) for window in windows]
    import dask

    return list(dask.compute(*(dask.delayed(work)(values[window], window) for window in windows)))


def _survey(values: Any, codes: Sequence[float]) -> Survey:
    survey = Survey(len(values), values.size // len(values))
    work = partial(_tally, shape=values.shape, codes=codes, stride=survey.stride)
    for tally in _each(work, values, _windows(values)):
        survey.include(tally)
    return survey


def _tally(
    values: np.ndarray, window: Window, shape: Sequence[int], codes: Sequence[float], stride: int
) -> Tally:
    dates, *places = (np.arange(size)[span] for size, span in zip(shape, window))
    cells = np.ravel(np.ravel_multi_index(np.ix_(*places), shape[1:]) if places else 0)
    return Tally.of(_masked(values, codes, True).reshape(len(dates), -1), dates, cells, stride)


def _judged(
    survey: Survey, name: str, quantity: Quantity, asked: Missing, valid: tuple[float, float] | None
) -> list[float]:
    """The values that are missing, by the valid range or by the rule."""
    invalid = _outside(survey, name, valid) if valid else []
    survey.forget(invalid)
    screen = Screen(
        name,
        quantity,
        asked,
        lambda text: PROGRESS.log(f"'{name}': taken as missing: {text}."),
        lambda text: PROGRESS.warn(f"'{name}': {text}"),
    )
    verdicts = screen.decide(survey)
    return invalid + [code for code, verdict in verdicts.items() if screen.report(code, verdict)]


def _outside(survey: Survey, name: str, valid: tuple[float, float]) -> list[float]:
    """The values that a valid range rules out. Rare decimals just outside it are data."""
    values = survey.distinct()
    inside = (values >= valid[0]) & (values <= valid[1])
    if int((~inside).sum()) > min(_MOST_FLAGS, int(inside.sum())):
        PROGRESS.warn(
            f"The valid range of '{name}', {valid[0]:g} to {valid[1]:g}, does not fit its values "
            "and is ignored."
        )
        return []
    low = float(values[inside].min(initial=np.inf))
    high = float(values[inside].max(initial=-np.inf))
    invalid = []
    for value in values[~inside].tolist():
        rare = survey.ends[value].times < max(survey.dates / 4, 2.0)
        if not (rare and value % 1 and 2 * low - high < value < 2 * high - low):
            invalid.append(value)
    if invalid:
        PROGRESS.log(f"'{name}': taken as missing: values outside {valid[0]:g} to {valid[1]:g}.")
    return invalid


def _checked(
    chunk: np.ndarray,
    name: str,
    codes: Sequence[float],
    quantity: Quantity,
    valid: tuple[float, float] | None,
    guess: bool,
) -> np.ndarray:
    """A chunk that was not looked at beforehand. One with a code of its own stops the call."""
    chunk = _masked(chunk, codes, False)
    if valid is not None:
        chunk = np.where((chunk < valid[0]) | (chunk > valid[1]), np.nan, chunk).astype(chunk.dtype)
    if guess and chunk.size and fills.may_hold_codes(chunk, quantity):
        chunk = _masked(chunk, (), True)
        for code, verdict in fills.judge(Survey.of(chunk), quantity).items():
            if verdict is Verdict.CODE:
                raise TeleconnectError(
                    f"A part of '{name}' holds the value {code_text(code)}, far from the others "
                    f"there. If it is a code for missing data, set `missing` to {code_text(code)}. "
                    "If it is a real value, set `missing` to 'none'."
                )
    return chunk
