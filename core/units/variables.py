"""What a variable is called in a title: 'sea surface temperature', and not its file's name."""

from __future__ import annotations

import re

from ..time.intervals import MONTH_NAMES

# For each quantity, the short names and products that tell it, as whole words in lower case.
_QUANTITIES = {
    "sea surface temperature": r"(?:oi|er|hadi?|ghr)?ssta?(?:v?\d+)?|tos",
    "air temperature": r"tas|t2m|2t|tmean",
    "highest air temperature": r"tasmax|tmax",
    "lowest air temperature": r"tasmin|tmin",
    "land surface temperature": r"lst",
    "temperature": r"temp|temperature",
    "rain": r"rain(?:fall)?|chirps|tamsat",
    "precipitation": r"precip(?:itation)?|prcp|pr|prec|prate|ppt|tp|gpc[cp]|cmap|imerg|trmm|mswep",
    "sea level pressure": r"m?slp|psl|msl",
    "geopotential height": r"hgt|zg|gh",
    "outgoing longwave radiation": r"olr|rlut",
    "sea level": r"ssha?|sla|zos",
    "chlorophyll": r"chl|chla|chlor",
    "NDVI": r"ndvi",
    "EVI": r"evi",
}
_HEIGHT_AT_LEVEL = re.compile(r"\b(?:z|zg|hgt)(10|[235]0|[1-9][05]0|925|1000)\b")
_NAME_AND_LONG_NAME = re.compile(r"(?P<name>[^\s()]+) \((?P<long_name>.+)\)")
# A run may take seasons or years, so a title must not keep the file's time step.
_TIME_STEP = re.compile(r"^(?:mean )?(?:daily|monthly)(?: means?| averages?)?(?: of)? ", re.I)
# CF tells rain's units apart by these words, which a title does without.
_CF_ENDING = re.compile(r"(?:(?<=precipitation)|(?<=rainfall)) (?:amount|flux|rate)$", re.I)
_PLACEHOLDER = re.compile(
    r"(?:gdal )?band(?: number)? ?\d*|data|values?|variable|field|layer|unknown|xarray .*", re.I
)
_LONGEST_ACRONYM = 4  # letters; a longer word in capitals is only shouted
_LONGEST_LONG_NAME = 60  # characters; anything longer is a definition


def variable_words(variable: str, file_name: str = "") -> str:
    """Name a variable within a sentence. It is empty if nothing tells what the variable is.

    variable: its name, with any long name in brackets.
    file_name: is asked last, for words such as 'sst' or 'chirps'.

    >>> variable_words("sst (Monthly Means of Sea Surface Temperature)"), variable_words("tp")
    ('sea surface temperature', 'precipitation')
    >>> variable_words("hgt", "z500_global"), variable_words("v", "run_12")
    ('500 hPa geopotential height', '')
    """
    name, long_name = _name_and_long_name(variable)
    if long_name and len(long_name) <= _LONGEST_LONG_NAME:
        return _within_sentence(long_name)
    by_name = _known_quantity(name, whole=True)
    by_file = _known_quantity(file_name, whole=False)
    if by_name:
        return by_file if by_file.endswith(by_name) else by_name
    is_word = len(name) > _LONGEST_ACRONYM and name.replace(" ", "").isalpha()
    return _within_sentence(name) if is_word else by_file


def _name_and_long_name(variable: str) -> tuple[str, str]:
    """Both with spaces for underscores, and empty where a program made them up."""
    match = _NAME_AND_LONG_NAME.match(variable)
    if match:
        parts = [match["name"], match["long_name"]]
    else:
        parts = ["", variable] if " " in variable else [variable, ""]
    texts = [" ".join(part.replace("_", " ").split()) for part in parts]
    name, long_name = ("" if _PLACEHOLDER.fullmatch(text) else text for text in texts)
    return name, _CF_ENDING.sub("", _TIME_STEP.sub("", long_name))


def _known_quantity(text: str, whole: bool) -> str:
    """The one quantity that a text names. With `whole`, it may have no other words."""
    words = " ".join(re.findall(r"[a-z0-9]+", text.lower()))
    find = re.fullmatch if whole else re.search
    level = find(_HEIGHT_AT_LEVEL, words)
    if level:
        return f"{level[1]} hPa geopotential height"
    quantities = [
        quantity for quantity, names in _QUANTITIES.items() if find(rf"\b(?:{names})\b", words)
    ]
    return quantities[0] if len(quantities) == 1 else ""


def _within_sentence(text: str) -> str:
    """Drop the capitals of a title, but not those of acronyms, months or names within it."""
    words = text.split()
    long_words = [word for word in words if len(word) > _LONGEST_ACRONYM]
    is_title_case = all(word[0].isupper() for word in long_words)
    if is_title_case:
        return " ".join(map(lower_case_word, words))
    return " ".join([lower_case_word(words[0]), *words[1:]])


def lower_case_word(word: str) -> str:
    """Put a word in lower case, unless it is a month, an acronym or a symbol.

    >>> [lower_case_word(word) for word in ("Near-Surface", "RAINFALL", "SST", "June", "U")]
    ['near-surface', 'rainfall', 'SST', 'June', 'U']
    """
    is_shouted = word.isupper() and word.isalpha() and len(word) > _LONGEST_ACRONYM + 1
    is_capitalised = len(word) > 1 and word == word.title() and word.replace("-", "").isalpha()
    if (is_shouted or is_capitalised) and word.lower() not in MONTH_NAMES:
        return word.lower()
    return word
