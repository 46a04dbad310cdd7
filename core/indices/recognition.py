"""Which known index a series is, from its title, its file's name, or the notes in its file.

A wrong identity would turn El Niño into La Niña, and an unknown one only gives neutral words. So a
text counts only if it says nothing but an index's name and words that leave its meaning alone:
'ONI from CPC', 'ONI (°C)' and 'oni (1)' do, but 'minus SOI', 'rain_ONI' and 'monitor' do not.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..names import without_accents
from .catalogue import KNOWN_INDICES, KnownIndex

# Titles that say only that a column holds the values of its file.
_VALUE_WORDS = (
    "index indices indice idx value values val data series anom anoms anomaly anomalies sst ssta "
    "obs observed standardized standardised norm normalized normalised mean monthly mon "
    "departure departures valor valores valeur valore wert nilai anomalia anomalias anomalie"
)
_PROVENANCE_WORDS = (
    "noaa cpc psl esrl ncei ncep ncar jma jamstec sintex bom cru bas knmi hurrell jones marshall "
    "troup ersst ersstv oisst oisstv hadisst had kaplan cdas calculated provided"
)
_FILE_WORDS = (
    "txt csv tsv dat ascii nc xlsx table tim copy download downloaded imported latest current "
    "new my long v b version timeseries time bimonthly seasonal seasons historical"
)
_OTHER_WORDS = (
    "from using the of by at and region pattern unsmoothed detrend detrended station based pc std"
)
# Titles that programs give a nameless column, and what an index of sea temperature measures.
_PLACEHOLDER_WORDS = "x y v var variable col column field unnamed sea surface temp temperature"
# The units that indices come in. A lone C or K is a unit only after another word.
_UNITS = re.compile(
    r"\b(deg(rees?)?[ck]?|celsius|centigrade|kelvin|hpa|mb(ar)?|m s|sigma|sd|std ?dev"
    r"|standard deviations?|unitless|dimensionless)\b|(?<= )o?[ck]\b"
)
_PLAIN_WORDS = frozenset(f"{_VALUE_WORDS} {_PROVENANCE_WORDS}".split())
_NEUTRAL_WORDS = _PLAIN_WORDS | frozenset(f"{_FILE_WORDS} {_OTHER_WORDS}".split())
_PLACEHOLDERS = frozenset([*_PLACEHOLDER_WORDS.split(), "0", "1", "2"])

_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+")
# Where a space is missing, as in SOIindex and ninoanom.
_BEFORE_GLUED_ENDING = re.compile(
    r"(?<=[a-z]{2})(?=(index|anom(aly|alies|s)?|degc)(?![a-z]))", re.IGNORECASE
)
# -SOI, 2*ONI and ONI(-1)
_ARITHMETIC = re.compile(r"^\s*[-\u2212]\s*[\w(]|\w\s*[*\u00d7^]\s*[-\w(]|\(\s*[-+]\d")
# The second term of ONI - Nino3.4
_SUM_OF_INDICES = re.compile(r"[-+\u2212]\s*(ni[nñ]|r?oni)", re.IGNORECASE)
# All of an address but its last part, which names the file.
_FOLDERS_OF_URL = re.compile(r"\S+://\S*/(?=[^/\s])")

# What may be said of some indices without changing their meaning.
_WINDOW_LENGTH = {
    2: re.compile(r"\b(2|two) (months?|monthly|mths?|mon?|m)\b"),
    3: re.compile(r"\b(3|three) (months?|monthly|mths?|mon?|m)\b"),
}
_RUNNING_MEAN = re.compile(r"\b(running|moving|rolling|centred|centered|average|avg)\b")
_NINO_34_REGION = re.compile(r"\bnino 3 ?4\b")
_ENSO = re.compile(r"\b(enso|el nino)\b")

_LONGEST_TEXT = 200  # characters; anything longer is prose
_LONGEST_ABBREVIATION = 4  # characters
_LARGEST_ONE_SIDED = 10  # an index of anomalies that passes this has negative values too


@lru_cache(maxsize=4096)
def index_named(text: str) -> KnownIndex | None:
    """Return the index that a title, a file's name or a line of notes names.

    An abbreviation is in capitals or in lower case: Nao, Oni and Sam are places and people. Beside
    the word 'index' it may be in any case.

    >>> [index_named(text).name for text in ("oni (1)", "NINO3.4_ANOM", "SOI Index from CPC")]
    ['ONI', 'Niño 3.4', 'SOI']
    >>> [index_named(text) for text in ("monitor", "Nao", "-SOI", "ONI minus DMI")]
    [None, None, None, None]
    """
    if len(text) > _LONGEST_TEXT or _ARITHMETIC.search(text):
        return None
    words = _split_words(text)
    phrase = " ".join(words).lower()
    proper_names = set()
    if "index" not in phrase:
        short_words = [word for word in words if len(word) <= _LONGEST_ABBREVIATION]
        proper_names = {word.lower() for word in short_words if word.istitle()}

    for index in KNOWN_INDICES.values():
        any_spelling = re.compile(rf"\b(?:{index.spellings})\b")
        mentions = {match[0] for match in any_spelling.finditer(phrase)}
        if not mentions - proper_names:
            continue
        rest = _without_description(any_spelling.sub(" ", phrase), index, text)
        if all(map(_is_neutral, _words_without_units(rest))):
            return index
    return None


def index_of_file(title: str, notes: Sequence[str]) -> KnownIndex | None:
    """Return the index that a file's heading or footer names, or else its name, `title`."""
    by_name = index_named(title)
    for note in notes:
        by_note = index_named(_FOLDERS_OF_URL.sub("", note))
        if not by_note:
            continue
        # The notes of a running mean may name only the region that it is taken over.
        if by_name and _is_running_mean_of(by_name, by_note):
            return by_name
        return by_note
    return by_name


def is_plain_title(name: str, title: str, only_series: bool = False) -> bool:
    """Return whether a column's `name` adds nothing to the `title` of its file.

    A name such as V1 or x tells several series apart, so it is plain only for the `only_series`.

    >>> [is_plain_title(name, "oni") for name in ("ANOM", "Value (°C)", "V1", "rain")]
    [True, True, False, False]
    """
    phrase = " ".join(_split_words(name.removeprefix(title))).lower()
    words = set(_words_without_units(phrase))
    if only_series and not _ARITHMETIC.search(name):
        words -= _PLACEHOLDERS
    return words <= _PLAIN_WORDS


def may_be_anomalies(values: np.ndarray) -> bool:
    """Return False for amounts and temperatures, such as a station's rain or Niño 3.4's 27 °C."""
    present = values[~np.isnan(values)]
    if not len(present):
        return True
    return present.min() < 0 or present.max() <= _LARGEST_ONE_SIDED


def _split_words(text: str) -> list[str]:
    """Split a text into words and numbers without accents: Niño3.4 gives Nino, 3 and 4."""
    return _WORD_OR_NUMBER.findall(_BEFORE_GLUED_ENDING.sub(" ", without_accents(text)))


def _words_without_units(phrase: str) -> list[str]:
    return _UNITS.sub(" ", phrase).split()


def _without_description(phrase: str, index: KnownIndex, original_text: str) -> str:
    """Remove what is true of this index anyway, as '3-month running mean' is of the ONI."""
    if index.window.months > 1:
        phrase = _WINDOW_LENGTH[index.window.months].sub(" ", phrase)
        phrase = _RUNNING_MEAN.sub(" ", phrase)
    if index.name in ("ONI", "RONI") and not _SUM_OF_INDICES.search(original_text):
        phrase = _NINO_34_REGION.sub(" ", phrase)
    if "El Niño" in (index.high, index.low):
        phrase = _ENSO.sub(" ", phrase)
    return phrase


def _is_neutral(word: str) -> bool:
    return word.isdecimal() or word in _NEUTRAL_WORDS


def _is_running_mean_of(index: KnownIndex, other: KnownIndex) -> bool:
    """Return whether an index has the other's phases and a longer window, as ONI and Niño 3.4."""
    return index.high == other.high and index.window.months > other.window.months
