"""The user's word on missing values, and applying it together with the rule of `fills`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError, listing
from ..runtime.progress import SILENT, Progress
from . import fills
from .fills import Quantity, Verdict
from .survey import Survey, may_hold_blank_stretch

_UNSURE = "?"  # after a word that the user gave without saying for which input


class Missing(NamedTuple):
    """What is said of one input.

    `codes` are missing wherever they occur, and `named` only if they lie apart from the data.
    Without `guess`, no other undeclared value is missing. Without `ask`, one that could be either
    is data.
    """

    codes: tuple[float, ...] = ()
    named: tuple[float, ...] = ()
    guess: bool = True
    ask: bool = True

    @classmethod
    def parse(cls, text: str) -> Missing:
        """From codes, 'none', or both: only those codes. An input's name may come first.

        >>> Missing.parse("-99,9; 8888, 0?")
        Missing(codes=(-99.9, 8888.0), named=(0.0,), guess=True, ask=True)
        """
        words = _words(text)
        numbers = [word for word in words if word.rstrip(_UNSURE) != "none"]
        return cls(
            tuple(_number(word, text) for word in numbers if not word.endswith(_UNSURE)),
            tuple(_number(word[:-1], text) for word in numbers if word.endswith(_UNSURE)),
            "none" not in words,
            f"none{_UNSURE}" not in words,
        )


def without_questions(text: str) -> str:
    """The same word, but a value that could be a code or data is left as data."""
    return f"{text}; none{_UNSURE}"


def _words(text: str) -> list[str]:
    """A comma separates, except that one between digits is a decimal comma before one or two."""
    plain = re.sub(r"[^;]*:", "", text).lower().replace("\u2212", "-")
    words: list[str] = []
    for word in re.findall(r"[^;\s]+", re.sub(r",(?!\d)|(?<!\d),", " ", plain)):
        decimal = re.fullmatch(r"[-+]?\d+,\d{1,2}\??", word)
        words += [word.replace(",", ".")] if decimal else word.split(",")
    return words


def _number(word: str, text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(number := float(word)):
            return number
    raise TeleconnectError(
        f"`missing` is '{text}'. Give numbers, as in -99.9; -9999, or the word none."
    )


def share_out(
    text: str, inputs: Sequence[Sequence[str]], main: int | None, data: Sequence[int] | None = None
) -> list[str]:
    """The text for each input, from one for a whole run. `inputs` has the names of each.

    Words after 'name:' are for that input. Those before any name are meant for the `main` input.
    A 0 for cloud must not take the 0.0 of an index, so on the others they count only as a hint.
    If `data` lists the inputs that hold measurements, the rest, such as masks, get none of those.

    >>> share_out("0; oni: -9; none", [["stack", "ndvi"], ["index", "oni"], ["b"]], 0)
    ['0', '0?; -9; none', '0?']
    """
    for part in text.split(";"):
        name, colon, codes = part.rpartition(":")
        Missing.parse(codes)
        if colon and not any(_is_called(name, names) for names in inputs):
            known = listing(dict.fromkeys(alias for names in inputs for alias in names[:2]))
            raise TeleconnectError(
                f"`missing` names '{name.strip()}', which is not an input of this run. The inputs "
                f"are: {known}. Put a semicolon before each name, as in first: 0; second: -99."
            )
    return [
        share_of(text, names, number == main, data is None or number in data)
        for number, names in enumerate(inputs)
    ]


def share_of(text: str, names: Sequence[str], main: bool = False, data: bool = True) -> str:
    """The part of `share_out` for one input."""
    words: list[str] = []
    applies = data
    mark = "" if main else _UNSURE
    for part in text.split(";"):
        name, colon, codes = part.rpartition(":")
        if colon:
            applies = _is_called(name, names)
            mark = ""
        if applies:
            words += [word.rstrip(_UNSURE) + mark for word in _words(codes)]
    return "; ".join(words)


def _is_called(name: str, names: Sequence[str]) -> bool:
    return name.strip().lower() in map(str.lower, names)


def code_text(code: float) -> str:
    """A code as the user would type it."""
    return f"{code:.10g}" if code % 1 == 0 else f"{code:.7g}"


def settled(verdicts: Mapping[float, Verdict], missing: Missing) -> dict[float, Verdict]:
    """The rule's verdicts in the light of the user's word."""
    if not missing.guess:
        named = {code for code in verdicts if _is_among(code, missing.named)}
        return {code: verdicts[code] for code in named if verdicts[code] is Verdict.CODE}
    final = dict(verdicts)
    for code, verdict in verdicts.items():
        if verdict is Verdict.AMBIGUOUS and _is_among(code, missing.named):
            final[code] = Verdict.CODE
        elif verdict is Verdict.AMBIGUOUS and not missing.ask:
            del final[code]
    return final


def _is_among(value: float, codes: Sequence[float]) -> bool:
    return any(math.isclose(value, code, rel_tol=1e-7) for code in codes)


def question(code: str, times: int, name: str, column: str = "") -> TeleconnectError:
    """For a value that may be a code or data."""
    place = f"Column '{column}' of '{name}'" if column and column != name else f"'{name}'"
    often = "once" if times == 1 else f"{times:,} times"
    return TeleconnectError(
        f"{place} holds the value {code} {often}, well apart from all its other values, and does "
        f"not say whether that is a code for missing data. If it is, set `missing` to "
        f"'{name}: {code}'. If it is a real value, set `missing` to '{name}: none'."
    )


def taken_as_code(code: str) -> str:
    """The warning for an undeclared code."""
    return (
        f"{code} is taken as missing: it is not declared as a code, but it lies far from all the "
        "other values. If it is a real value, set `missing` to none."
    )


def taken_as_data(code: str) -> str:
    """The warning for a value that only looks like a code."""
    return (
        f"{code} is taken as data, though it looks like a code. If it is one, add it to `missing`."
    )


def left_as_data(code: str, name: str) -> str:
    """The note on a code that the user gave, but that is a real value of this input."""
    return (
        f"{code} stays data here, as it lies among the real values. To remove it from this input "
        f"too, set `missing` to '{name}: {code}'."
    )


def is_suspect(window: np.ndarray, quantity: Quantity, missing: Missing) -> bool:
    """Whether a part of a variable shows any reason to survey the whole."""
    if any((window == code).any() for code in missing.named):
        return True
    return missing.guess and (
        fills.may_hold_codes(window, quantity) or may_hold_blank_stretch(window)
    )


class Screen:
    """Removes undeclared codes from the windows of one variable, alike in every window.

    `tell` hears of each code that is met, `warn` of each doubt, and `shown` words a value.
    """

    def __init__(
        self,
        name: str,
        quantity: Quantity,
        missing: Missing,
        tell: Callable[[str], None],
        warn: Callable[[str], None],
        shown: Callable[[float], str] = code_text,
    ) -> None:
        self._name = name
        self._quantity = quantity
        self._missing = missing
        self._tell = tell
        self._warn = warn
        self._shown = shown
        self._verdicts: dict[float, Verdict] | None = None
        self._times: dict[float, int] = {}
        self._blank_maps = 0

    def apply(self, values: np.ndarray, survey: Callable[[], Survey]) -> None:
        """Put NaN in place of the codes, in floats that have NaN at the declared ones.

        `survey` reads the whole variable. It is called once, and only if a window looks suspect.
        It is not kept, as that would tie a reader into a cycle, and so hold its file open.
        """
        if self._verdicts is None and is_suspect(values, self._quantity, self._missing):
            self.decide(survey())
        for code, verdict in (self._verdicts or {}).items():
            same = values == code
            if same.any() and self.report(code, verdict):
                values[same] = np.nan

    def decide(self, survey: Survey) -> dict[float, Verdict]:
        """The verdict on each value that is not plainly data, or that the user has named."""
        named = [value for value in survey.ends if _is_among(value, self._missing.named)]
        verdicts = fills.judge(survey, self._quantity, named)
        if 0 not in verdicts:  # where 0 is also a real value, as of rain or of an anomaly
            self._blank_maps = survey.blank_stretch()
        if self._blank_maps:
            verdicts[0.0] = Verdict.AMBIGUOUS
        verdicts = settled(verdicts, self._missing)
        for code in self._missing.named:
            if not _is_among(code, list(verdicts)):
                verdicts[code] = Verdict.DATA
        self._times = {value: seen.times for value, seen in survey.ends.items()}
        self._verdicts = verdicts
        return verdicts

    def report(self, code: float, verdict: Verdict) -> bool:
        """Tell of a value that has been met, and give whether it is missing."""
        shown = self._shown(code)
        if verdict is Verdict.AMBIGUOUS and code == 0 and self._blank_maps:
            raise TeleconnectError(
                f"'{self._name}' has {self._blank_maps:,} maps in a row that are {shown} in every "
                "cell, unlike all its other maps. If they stand for missing data, remove them from "
                f"the file, or set `missing` to '{self._name}: {shown}', which also removes any "
                f"real {shown}. If they are real, set `missing` to '{self._name}: none'."
            )
        if verdict is Verdict.AMBIGUOUS:
            raise question(shown, self._times[code], self._name)
        if verdict is not Verdict.CODE:
            doubtful = verdict is Verdict.DOUBTFUL
            self._warn(taken_as_data(shown) if doubtful else left_as_data(shown, self._name))
            return False
        if _is_among(code, self._missing.named):
            self._tell(f"{shown} (as asked)")
        else:
            self._tell(f"{shown} (undeclared)")
            self._warn(taken_as_code(shown))
        return True


def without_codes(
    values: np.ndarray,
    names: Sequence[str],
    title: str,
    missing: str = "",
    progress: Progress = SILENT,
) -> np.ndarray:
    """A table's values, (dates, series), with NaN at the codes. Each series is judged by itself.

    >>> rain = np.array([[3.0], [0], [99.9], [8888], [41], [8888]])
    >>> without_codes(rain, ["rain"], "gauge").ravel().tolist()
    [3.0, 0.0, 99.9, nan, 41.0, nan]
    """
    asked = Missing.parse(missing)
    values = np.array(values, float)
    codes: set[float] = set()
    doubts: dict[str, list[str]] = {}
    for series, name in zip(values.T, names):
        progress.check()
        verdicts = _series_verdicts(series, name, title, asked)
        for code, verdict in verdicts.items():
            if verdict is Verdict.CODE:
                series[series == code] = np.nan
                codes.add(code)
                if not _is_among(code, (*asked.codes, *asked.named)):
                    doubts.setdefault(taken_as_code(code_text(code)), []).append(name)
            elif verdict is Verdict.AMBIGUOUS:
                raise question(code_text(code), int((series == code).sum()), title, name)
            elif verdict is Verdict.DOUBTFUL:
                doubts.setdefault(taken_as_data(code_text(code)), []).append(name)
            else:
                progress.log(f"{title}, {name}: {left_as_data(code_text(code), title)}")
    if codes:
        progress.log(f"{title}: taken as missing: {listing(map(code_text, sorted(codes)))}.")
    for doubt, columns in doubts.items():
        progress.warn(f"{title}, {listing(columns)}: {doubt}")
    return values


def _series_verdicts(
    series: np.ndarray, name: str, title: str, asked: Missing
) -> dict[float, Verdict]:
    given = np.zeros(len(series), bool)
    for code in asked.codes:  # a NetCDF may hold it in single precision
        given |= np.isclose(series, code, rtol=1e-7, atol=0)
    if asked.guess:
        given |= fills.are_fills(series)
    verdicts = dict.fromkeys(np.unique(series[given]).tolist(), Verdict.CODE)
    rest = np.where(given, np.nan, series)
    named = [code for code in asked.named if (rest == code).any()]
    quantity = Quantity.of("", f"{name} {title}")._replace(unitless=False)
    if named or (asked.guess and fills.may_hold_codes(rest, quantity)):
        verdicts.update(settled(fills.judge(Survey.of(rest), quantity, named), asked))
    if asked.guess:
        heaped = fills.heaped_codes(rest[~np.isin(rest, list(verdicts))])
        verdicts.update(dict.fromkeys(heaped, Verdict.CODE))
    return {**dict.fromkeys(named, Verdict.DATA), **verdicts}
