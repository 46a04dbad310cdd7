"""The titles of a table's columns. Where they are in doubt there are none, never wrong ones."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from ..names import unmarked
from .cells import Row, padded
from .keys import is_key_title
from .roles import is_about_time, role_of

_REMARK = re.compile(r"[.,]?\s+missing\b.*", re.IGNORECASE)
_NOTE = re.compile(r"::|://|^[#%\s]*[\w ]+(: | = )")
_WORD = re.compile(r'"([^"]*)"|(\S+(?: [(\[][^)\]]*[)\]])?)')  # with its unit, as in Rain (mm)


def is_header(row: Row, width: int) -> bool:
    """Whether a row names a part of the date, as one over `width` columns would."""
    words = next(_splits(row), []) if _is_loose(row) else row.cells
    return len(words) >= min(width, 2) and any(role_of(word.lstrip("#")) for word in words)


def column_titles(
    above: Sequence[Row], first: Row, kinds: Sequence[str], roles: Mapping[int, str]
) -> list[str]:
    """Titles from the rows `above` the `first` row of data; there may be too few.

    `kinds` say what each column holds, and `roles` which ones look like a part of the date.
    """
    dating = max(roles, default=-1) + 1
    above = [row for row in above if len(row.cells) > 1 or not role_of(row.cells[0])] or above
    if len(above) > 1 and (titles := _merged(above[-2], above[-1], len(kinds), dating)):
        return titles
    named = [at for at, row in enumerate(above) if is_header(row, len(kinds))]
    if named and named[-1] - 1 in named and not any(map(role_of, above[named[-1]].cells[:dating])):
        named.pop()  # a row of units, whose mm is no month
    for at in named[-1:] + [len(above) - 1] * bool(above):
        if _is_loose(above[at]):
            titles = _loose_titles(above[at], first, kinds, roles)
        else:
            titles = _cell_titles(above[at], len(kinds), roles)
        if titles:
            titles = [unmarked(re.sub(r"\(=.*", "", _REMARK.sub("", title))) for title in titles]
            return _grouped(titles, above[at - 1], first, dating) if at else titles
    return []


def _is_loose(row: Row) -> bool:
    """Whether it is yet to be seen where one title ends and the next begins."""
    return (
        row.spaced
        or bool(row.text)
        or (len(row.cells) == 1 and bool(re.search("[ ,]", row.cells[0])))
    )


def _text(row: Row) -> str:
    return row.text or " ".join(row.cells)


def _splits(row: Row) -> Iterator[list[str]]:
    """The ways in which a line may be a list of titles, the likeliest first."""
    text = _REMARK.sub("", _text(row)).replace("\xa0", " ").strip().lstrip("#%").strip()
    if _NOTE.search(text) or not text:
        return
    if re.search(r"[,;]", text) and not re.search(r"[^,;\s]\s{2,}[^,;\s]", text):
        yield [title.strip(' "') for title in re.split(r"[,;]", text.rstrip(",;"))]
    words = [quoted or bare for quoted, bare in _WORD.findall(text)]
    yield words
    # Wide gaps part the titles, though those of the date are often closer.
    lead = list(takewhile(is_about_time, words))
    rest = "".join(text.split(None, len(" ".join(lead).split()))[len(" ".join(lead).split()) :])
    if len(phrases := [*lead, *filter(None, re.split(r"\s{2,}|\t", rest))]) > 1:
        yield phrases
    yield re.split(r"(?<![.\s])\s+", text)  # Expl. Var.


def _start_of_values(first: Row, dating: int) -> int:
    """Where the date's columns end, in characters."""
    ends = [word.end() for word in re.finditer(r"\S+", _text(first))][:dating]
    return ends[-1] if ends else 0


def _indent(row: Row) -> int:
    return len(_text(row)) - len(_text(row).lstrip("#% \t"))


def _loose_titles(
    row: Row, first: Row, kinds: Sequence[str], roles: Mapping[int, str]
) -> list[str]:
    dating = max(roles, default=-1) + 1
    # Remarks at the end of each row often have no title.
    widths = (len(kinds), len(kinds) - len(list(takewhile("text".__eq__, reversed(kinds)))))
    over_values = _indent(row) >= _start_of_values(first, dating) > 0
    for words in _splits(row):
        lead = len(list(takewhile(is_about_time, words)))
        opens = lead or _opens_header(words[0]) or any(map(is_about_time, words[:dating]))
        if roles.get(0) == "position" and len(words) + 1 in widths:
            return ["", *words]
        if dating and not (opens or over_values) and (dating > 1 or _is_prose(row)):
            continue
        if len(words) in widths and not over_values:
            return words
        placed = not over_values if lead else _text(row).startswith((" ", "\t", '"')) or over_values
        if lead <= dating and dating + len(words) - lead in widths and placed:
            return [""] * dating + words[lead:]
        if len(words) == len(kinds):
            return words
    date_titles = list(takewhile(is_about_time, next(_splits(row), [])))
    return date_titles if len(date_titles) > 1 and roles.get(0) != "position" else []


def _opens_header(word: str) -> bool:
    return is_key_title(word) or bool(re.fullmatch(r"\S*(date|time)\S*", word, re.IGNORECASE))


def _is_prose(row: Row) -> bool:
    spread = re.search(r'\S(\s{2,}|\t)\S|"', _text(row))
    plain = re.search(r"\b[A-Za-z][a-z]{3,}\b", _text(row))
    return row.cells[0].startswith(("#", "%")) or bool(plain and not spread)


def _cell_titles(row: Row, width: int, roles: Mapping[int, str]) -> list[str]:
    titles = list(row.cells)
    if titles[0].startswith("#"):
        titles = [title for title in (titles[0].lstrip("# "), *titles[1:]) if title]
        if roles and not any(map(is_about_time, titles)):
            return []
    named = any(map(role_of, titles))
    if len(titles) < min(width, 2) or (not named and any(map(_NOTE.search, titles[:1]))):
        return []
    if len(titles) == width - 1 and (roles.get(0) == "position" or not named):
        return ["", *titles]  # R leaves the column of row names without a title
    return titles


def _carried(titles: Sequence[str]) -> list[str]:
    """Each empty title takes the one before it."""
    filled = list(titles)
    for at in range(1, len(filled)):
        filled[at] = filled[at] or filled[at - 1]
    return filled


def _merged(upper: Row, lower: Row, width: int, dating: int) -> list[str]:
    """Two rows of cells as one, where each upper title spans several lower ones."""
    if _is_loose(upper) or _is_loose(lower) or len(lower.cells) != width or dating >= width:
        return []
    spans = padded(upper.cells, width)[dating:width]
    groups = _carried(spans)
    titles = [f"{group}_{title}" for group, title in zip(groups, lower.cells[dating:])]
    repeated = len(set(lower.cells[dating:])) < len(titles) and len(set(groups)) < len(titles)
    if not (groups[0] and repeated and len(set(titles)) == len(titles)):
        return []
    return [a if role_of(a) else b for a, b in zip(upper.cells[:dating], lower.cells)] + titles


def _grouped(titles: list[str], upper: Row, first: Row, dating: int) -> list[str]:
    """Titles that come round again, each after the name that stands over its round."""
    own, size = titles[dating:], len(set(titles[dating:]))
    if not upper.spaced or size == len(own) or own != own[:size] * (len(own) // size):
        return titles
    for words in _splits(upper):
        groups = [word for word in words if not is_about_time(word)]
        placed = is_about_time(words[0]) or _indent(upper) >= _start_of_values(first, dating)
        if placed and len(groups) * size == len(own):
            return titles[:dating] + [f"{group}_{name}" for group in groups for name in own[:size]]
    return titles


def series_names(titles: Sequence[str]) -> list[str]:
    """A title that repeats, as ANOM does after each region, takes that region's too."""
    counts = Counter(titles)
    owners = _carried([title if counts[title] == 1 else "" for title in titles])
    pairs = set(zip(owners, titles))
    if len(pairs) < len(titles) or counts[titles[0]] > 1 or "" in counts:
        return list(titles)
    return [title if title == owner else f"{owner}_{title}" for owner, title in zip(owners, titles)]
