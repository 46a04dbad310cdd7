"""The user's `missing` setting, and applying it together with the rule of `fills`."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import TeleconnectError, listing
from ..runtime.progress import SILENT, Progress
from . import fills
from .fills import Verdict
from .quantity import Quantity
from .survey import Survey, may_hold_blank_stretch

_HINT = "?"  # follows a word that the user gave without saying for which input
_CODE_TOLERANCE = 1e-7  # relative; a file may hold a code in single precision
_INPUT_NAME = re.compile(r"[^;]*:")
_SEPARATING_COMMA = re.compile(r",(?!\d)|(?<!\d),")
_DECIMAL_COMMA_NUMBER = re.compile(r"[-+]?\d+,\d{1,2}\??")


class Missing(NamedTuple):
    """What the user has said about the missing values of one input.

    codes: are missing wherever they occur.
    named: codes that may be meant for another input, and are missing only if they lie apart from
        the data.
    guess: whether other undeclared values can be missing, by the rule of `fills`.
    ask: whether a value that could be either stops the run. If not, it is data.
    """

    codes: tuple[float, ...] = ()
    named: tuple[float, ...] = ()
    guess: bool = True
    ask: bool = True

    @classmethod
    def parse(cls, text: str) -> Missing:
        """Read codes, 'none', or both, which means only those codes.

        An input's name may come first. A '?' puts a code among the `named`, and 'none?' turns
        `ask` off.

        >>> Missing.parse("-99,9; 8888, 0?")
        Missing(codes=(-99.9, 8888.0), named=(0.0,), guess=True, ask=True)
        """
        words = _split_words(text)
        codes = []
        named = []
        for word in words:
            if word.rstrip(_HINT) == "none":
                continue
            if word.endswith(_HINT):
                named.append(_parse_code(word.removesuffix(_HINT), text))
            else:
                codes.append(_parse_code(word, text))
        guess = "none" not in words
        ask = f"none{_HINT}" not in words
        return cls(tuple(codes), tuple(named), guess, ask)


def without_questions(text: str) -> str:
    """Extend a `missing` setting, so that a value that could be a code or data is left as data."""
    return f"{text}; none{_HINT}"


def _split_words(text: str) -> list[str]:
    """Split a setting at semicolons, spaces and commas, and drop the names of inputs.

    A comma between digits is a decimal comma if only one or two digits follow it.
    """
    text = _INPUT_NAME.sub("", text).lower()
    text = text.replace("\u2212", "-")  # the typographic minus sign
    text = _SEPARATING_COMMA.sub(" ", text)
    words = []
    for word in re.findall(r"[^;\s]+", text):
        if _DECIMAL_COMMA_NUMBER.fullmatch(word):
            words.append(word.replace(",", "."))
        else:
            words.extend(word.split(","))
    return words


def _parse_code(word: str, text: str) -> float:
    """Read a `word` of the setting `text` as a finite number."""
    try:
        code = float(word)
    except ValueError:
        code = math.nan
    if not math.isfinite(code):
        raise TeleconnectError(
            f"`missing` is '{text}'. Give numbers, as in -99.9; -9999, or the word none."
        )
    return code


def settings_by_input(
    text: str, inputs: Sequence[Sequence[str]], main: int | None, data: Sequence[int] | None = None
) -> list[str]:
    """Check the `missing` setting of a whole run, and divide it into one for each input.

    Words after 'name:' are for that input. Those before any name are meant for the main input.
    A 0 for cloud must not take the 0.0 of an index, so on the others they count only as a hint.

    inputs: the names that each input goes by.
    main: the position of the main input, if there is one.
    data: the positions of those that hold measurements; None means all. The rest, such as masks,
        get no hints.

    >>> settings_by_input("0; oni: -9; none", [["stack", "ndvi"], ["index", "oni"], ["b"]], 0)
    ['0', '0?; -9; none', '0?']
    """
    for part in text.split(";"):
        name, colon, codes = part.rpartition(":")
        Missing.parse(codes)  # only to refuse what is not a number
        if colon and not any(_is_called(name, names) for names in inputs):
            raise _unknown_input_error(name, inputs)
    return [
        setting_for_input(text, names, main=position == main, data=data is None or position in data)
        for position, names in enumerate(inputs)
    ]


def setting_for_input(
    text: str, names: Sequence[str], main: bool = False, data: bool = True
) -> str:
    """The part of a run's setting for the input with these `names`; see `settings_by_input`."""
    words = []
    applies = data
    suffix = "" if main else _HINT
    for part in text.split(";"):
        name, colon, codes = part.rpartition(":")
        if colon:
            applies = _is_called(name, names)
            suffix = ""
        if applies:
            words += [word.rstrip(_HINT) + suffix for word in _split_words(codes)]
    return "; ".join(words)


def _is_called(name: str, names: Sequence[str]) -> bool:
    return name.strip().lower() in map(str.lower, names)


def _unknown_input_error(name: str, inputs: Sequence[Sequence[str]]) -> TeleconnectError:
    known_names = dict.fromkeys(alias for names in inputs for alias in names[:2])
    return TeleconnectError(
        f"`missing` names '{name.strip()}', which is not an input of this run. The inputs "
        f"are: {listing(known_names)}. Put a semicolon before each name, as in first: 0; "
        "second: -99."
    )


def code_text(code: float) -> str:
    """Write a code as the user would type it."""
    return f"{code:.10g}" if code % 1 == 0 else f"{code:.7g}"


def _apply_setting(verdicts: Mapping[float, Verdict], missing: Missing) -> dict[float, Verdict]:
    """Revise the rule's verdicts in the light of what the user has said."""
    if not missing.guess:
        named = {code for code in verdicts if _is_among(code, missing.named)}
        return {code: Verdict.CODE for code in named if verdicts[code] is Verdict.CODE}
    revised = {}
    for code, verdict in verdicts.items():
        if verdict is Verdict.AMBIGUOUS and _is_among(code, missing.named):
            revised[code] = Verdict.CODE
        elif verdict is not Verdict.AMBIGUOUS or missing.ask:
            revised[code] = verdict
    return revised


def _is_among(value: float, codes: Sequence[float]) -> bool:
    return any(math.isclose(value, code, rel_tol=_CODE_TOLERANCE) for code in codes)


def _ambiguous_value_error(code: str, times: int, name: str, column: str = "") -> TeleconnectError:
    """The error that asks whether a value is a code or data."""
    place = f"Column '{column}' of '{name}'" if column and column != name else f"'{name}'"
    how_often = "once" if times == 1 else f"{times:,} times"
    return TeleconnectError(
        f"{place} holds the value {code} {how_often}, well apart from all its other values, and "
        "does not say whether that is a code for missing data. If it is, set `missing` to "
        f"'{name}: {code}'. If it is a real value, set `missing` to '{name}: none'."
    )


def _blank_maps_error(zero: str, count: int, name: str) -> TeleconnectError:
    """The error that asks whether a run of maps that are all 0 stands for missing data."""
    return TeleconnectError(
        f"'{name}' has {count:,} maps in a row that are {zero} in every "
        "cell, unlike all its other maps. If they stand for missing data, remove them from "
        f"the file, or set `missing` to '{name}: {zero}', which also removes any "
        f"real {zero}. If they are real, set `missing` to '{name}: none'."
    )


def _taken_as_code(code: str) -> str:
    """The warning for an undeclared code."""
    return (
        f"{code} is taken as missing: it is not declared as a code, but it lies far from all the "
        "other values. If it is a real value, set `missing` to none."
    )


def _taken_as_data(code: str) -> str:
    """The warning for a value that only looks like a code."""
    return (
        f"{code} is taken as data, though it looks like a code. If it is one, add it to `missing`."
    )


def _stays_data(code: str, name: str) -> str:
    """The note on a code that the user gave, but that is a real value of this input."""
    return (
        f"{code} stays data here, as it lies among the real values. To remove it from this input "
        f"too, set `missing` to '{name}: {code}'."
    )


def is_suspect(window: np.ndarray, quantity: Quantity, missing: Missing) -> bool:
    """Whether a part of a variable shows any reason to survey all of it."""
    if any((window == code).any() for code in missing.named):
        return True
    if not missing.guess:
        return False
    return fills.may_hold_codes(window, quantity) or may_hold_blank_stretch(window)


class Screen:
    """Removes undeclared codes from the windows of one variable, alike in every window.

    name: what messages call the variable.
    log_code: is called with a few words on each code that is met.
    warn: is called with a sentence on each doubt.
    format_code: writes a stored value as the user knows it.
    """

    def __init__(
        self,
        name: str,
        quantity: Quantity,
        missing: Missing,
        log_code: Callable[[str], None],
        warn: Callable[[str], None],
        format_code: Callable[[float], str] = code_text,
    ) -> None:
        self._name = name
        self._quantity = quantity
        self._missing = missing
        self._log_code = log_code
        self._warn = warn
        self._format_code = format_code
        self._verdicts: dict[float, Verdict] | None = None  # until the variable is surveyed
        self._times: dict[float, int] = {}
        self._blank_maps = 0

    def apply(self, values: np.ndarray, survey: Callable[[], Survey]) -> None:
        """Put NaN in place of the codes, in a window of floats that has NaN at the declared ones.

        `survey` reads the whole variable. It is called once, and only if a window looks suspect.
        It is not stored, as that would tie a reader into a cycle, and so hold its file open.
        """
        verdicts = self._verdicts
        if verdicts is None:
            if not is_suspect(values, self._quantity, self._missing):
                return
            verdicts = self.decide(survey())
        for code, verdict in verdicts.items():
            matches = values == code
            if matches.any() and self.report(code, verdict):
                values[matches] = np.nan

    def decide(self, survey: Survey) -> dict[float, Verdict]:
        """Give a verdict on each value that is not plainly data, or that the user has named."""
        named = [value for value in survey.ends if _is_among(value, self._missing.named)]
        verdicts = fills.judge(survey, self._quantity, named)
        if 0 not in verdicts:  # where 0 is also a real value, as of rain or of an anomaly
            self._blank_maps = survey.blank_stretch()
        if self._blank_maps:
            verdicts[0.0] = Verdict.AMBIGUOUS
        verdicts = _apply_setting(verdicts, self._missing)
        for code in self._missing.named:
            if not _is_among(code, list(verdicts)):
                verdicts[code] = Verdict.DATA
        self._times = {value: occurrence.times for value, occurrence in survey.ends.items()}
        self._verdicts = verdicts
        return verdicts

    def report(self, code: float, verdict: Verdict) -> bool:
        """Tell the user of a value that has been met, and return whether it is missing.

        An ambiguous one stops the run, with an error that asks which it is.
        """
        text = self._format_code(code)
        if verdict is Verdict.AMBIGUOUS:
            if code == 0 and self._blank_maps:
                raise _blank_maps_error(text, self._blank_maps, self._name)
            raise _ambiguous_value_error(text, self._times[code], self._name)
        if verdict is Verdict.DOUBTFUL:
            self._warn(_taken_as_data(text))
        elif verdict is Verdict.DATA:
            self._warn(_stays_data(text, self._name))
        elif _is_among(code, self._missing.named):
            self._log_code(f"{text} (as asked)")
        else:
            self._log_code(f"{text} (undeclared)")
            self._warn(_taken_as_code(text))
        return verdict is Verdict.CODE


def without_codes(
    values: np.ndarray,
    names: Sequence[str],
    title: str,
    missing: str = "",
    progress: Progress = SILENT,
) -> np.ndarray:
    """Copy a table's values, (dates, series), with NaN at the codes. Each series is judged alone.

    names, title: what messages call each series, and the table.
    missing: the user's setting for this table.

    >>> rain = np.array([[3.0], [0], [99.9], [8888], [41], [8888]])
    >>> without_codes(rain, ["rain"], "gauge").ravel().tolist()
    [3.0, 0.0, 99.9, nan, 41.0, nan]
    """
    setting = Missing.parse(missing)
    values = np.array(values, float)
    removed_codes: set[float] = set()
    columns_by_warning: dict[str, list[str]] = {}
    for series, name in zip(values.T, names):
        progress.check()
        for code, verdict in _series_verdicts(series, name, title, setting).items():
            text = code_text(code)
            if verdict is Verdict.CODE:
                series[series == code] = np.nan
                removed_codes.add(code)
                if not _is_among(code, (*setting.codes, *setting.named)):
                    columns_by_warning.setdefault(_taken_as_code(text), []).append(name)
            elif verdict is Verdict.AMBIGUOUS:
                raise _ambiguous_value_error(text, int((series == code).sum()), title, name)
            elif verdict is Verdict.DOUBTFUL:
                columns_by_warning.setdefault(_taken_as_data(text), []).append(name)
            else:
                progress.log(f"{title}, {name}: {_stays_data(text, title)}")
    if removed_codes:
        code_list = listing(map(code_text, sorted(removed_codes)))
        progress.log(f"{title}: taken as missing: {code_list}.")
    for warning, columns in columns_by_warning.items():
        progress.warn(f"{title}, {listing(columns)}: {warning}")
    return values


def _series_verdicts(
    series: np.ndarray, name: str, title: str, setting: Missing
) -> dict[float, Verdict]:
    """Give a verdict on each value of a table's series that is named or is not plainly data."""
    is_certain_code = np.zeros(len(series), bool)
    for code in setting.codes:
        is_certain_code |= np.isclose(series, code, rtol=_CODE_TOLERANCE, atol=0)
    if setting.guess:
        is_certain_code |= fills.are_fills(series)
    certain_codes = np.unique(series[is_certain_code]).tolist()
    verdicts = dict.fromkeys(certain_codes, Verdict.CODE)

    rest = np.where(is_certain_code, np.nan, series)
    named = [code for code in setting.named if (rest == code).any()]
    quantity = Quantity.of("", f"{name} {title}")._replace(unitless=False)
    if named or (setting.guess and fills.may_hold_codes(rest, quantity)):
        by_rule = fills.judge(Survey.of(rest), quantity, named)
        verdicts.update(_apply_setting(by_rule, setting))
    if setting.guess:
        unjudged = rest[~np.isin(rest, list(verdicts))]
        verdicts.update(dict.fromkeys(fills.heaped_codes(unjudged), Verdict.CODE))
    return {**dict.fromkeys(named, Verdict.DATA), **verdicts}
