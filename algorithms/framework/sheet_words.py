"""The texts of a sheet. The unit, dates, pairing, test and warnings come from `results.facts`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase

from ...core.errors import TeleconnectError
from ...maps.sheet import Panel
from ...results.description import Description
from ...results.facts import Facts, index_credit
from ...results.titles import without_dates
from .sheet_options import SheetOptions


def with_unit(measure: str, unit: str) -> str:
    """A measure and its unit, of which either may be empty.

    >>> with_unit("anomaly", "mm"), with_unit("spell", "days (mean per month)")
    ('anomaly (mm)', 'spell, in days (mean per month)')
    """
    if not (measure and unit):
        return measure or unit
    if unit.startswith("("):
        return f"{measure} {unit}"
    if "(" in unit:
        return f"{measure}, in {unit}"
    return f"{measure} ({unit})"


def with_users_words(panels: Sequence[Panel], options: SheetOptions) -> list[Panel]:
    """Give panels the captions and the label that the user typed, and several their letters."""
    typed_captions = _typed_captions(options.captions, len(panels))
    worded = []
    for letter, panel, typed in zip(ascii_lowercase, panels, typed_captions):
        caption = typed or panel.caption
        if len(panels) > 1:
            caption = f"({letter}) {caption}"
        worded.append(replace(panel, caption=caption, label=options.label or panel.label))
    return worded


def _typed_captions(text: str, count: int) -> list[str]:
    """One for each panel, empty where its own stays. Bars part them if any are there."""
    if count == 1:
        return [text.strip()]
    separator = r"[|\n]" if re.search(r"[|\n]", text) else ";"
    captions = [caption.strip() for caption in re.split(separator, text)]
    if len(captions) == 1 and "," in text:
        raise TeleconnectError(
            f"`captions` has commas, but is one caption for {count} panels. Give one for each "
            "panel, with ; between them. If it is meant for the first panel alone, end it with ;."
        )
    if any(captions[count:]):
        raise TeleconnectError(
            f"`captions` has {len(captions)} captions for {count} panels. Give one for each panel, "
            "with ; between them, or with | if a caption holds a semicolon."
        )
    return captions + [""] * (count - len(captions))


def page_title(description: Description) -> str:
    """A result's title, without the period and the predictor's months that its facts give."""
    title = description.heading or description.title
    if not description.dates:
        return title
    return without_dates(title, bool(description.pairing.index_months))


def head(
    description: Description, facts: Sequence[Facts], typed_title: str, name: str
) -> tuple[str, str]:
    """The title, and the line under it. A typed title moves the result's own to that line.

    facts: those of each panel.
    name: the layer's, for a result without a title.
    """
    heading = page_title(description)
    phrases = [heading] if typed_title and typed_title != heading else []
    phrases.append(_by_panel([panel.pairing for panel in facts]))
    phrases.append(_by_panel([panel.dates for panel in facts]))
    return typed_title or heading or name, "; ".join(filter(None, phrases))


def foot(
    description: Description, facts: Sequence[Facts], panels: Sequence[Panel], credit: str
) -> list[str]:
    """The paragraphs at the foot. They give the unit too, unless a colour bar does."""
    unit = facts[0].unit
    labels = [label for panel in panels for _, label in panel.colour_bars]
    if any(unit in label for label in labels):
        unit = ""
    topics = {
        "Unit": unit,
        "Test": _by_panel([panel.test for panel in facts]),
        "Method": description.method,
        "Data": credit or description.credit,
        "Index": index_credit(description),
    }
    paragraphs = [_without_dots(panels), description.note]
    paragraphs += [f"{topic}: {words}" for topic, words in topics.items() if words]
    return [paragraph for paragraph in paragraphs if paragraph]


def _without_dots(panels: Sequence[Panel]) -> str:
    """Why maps have no dots, where a reader would look for them."""
    tests = [panel.dots for panel in panels if panel.dots is not None]
    if not tests:
        return ""
    reasons = []
    for panel in panels:
        if panel.dots is None:
            reasons.append("The cells were not tested.")
        else:
            reasons.append("" if panel.dots.any() else "No cell is significant.")
    return _by_panel(reasons, separator=" ")


def _by_panel(phrases: Sequence[str], separator: str = "; ") -> str:
    """What all panels have in common, or else each phrase after the letters of its panels.

    >>> _by_panel(["1990", "1990"]), _by_panel(["1990", "2000", "1990"])
    ('1990', '(a, c) 1990; (b) 2000')
    """
    letters_by_phrase: dict[str, list[str]] = {}
    for letter, phrase in zip(ascii_lowercase, phrases):
        letters_by_phrase.setdefault(phrase, []).append(letter)
    if len(letters_by_phrase) == 1:
        return phrases[0]
    letters_by_phrase.pop("", None)
    return separator.join(
        f"({', '.join(letters)}) {phrase}" for phrase, letters in letters_by_phrase.items()
    )
