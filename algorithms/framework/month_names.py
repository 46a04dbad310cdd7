"""The names of the months in every language that Qt knows."""

from __future__ import annotations

from functools import lru_cache

from qgis.PyQt.QtCore import QLocale

from ...core.io.tables.month_names import Languages


@lru_cache(maxsize=1)
def languages() -> Languages:
    """Return the spellings of the months in each language. Languages that agree count once."""
    locales = QLocale.matchingLocales(
        QLocale.Language.AnyLanguage, QLocale.Script.AnyScript, QLocale.Country.AnyCountry
    )
    # In Qt 5.15 these give English months until they are made afresh from their names.
    locales = [QLocale(locale.bcp47Name()) for locale in locales]
    distinct_spellings = {_spellings(locale) for locale in locales}
    return Languages(sorted(map(sorted, distinct_spellings)))


def _spellings(locale: QLocale) -> frozenset[tuple[str, int]]:
    """Return each (name, month): long and short, standing alone and as inflected in a date."""
    spellings = set()
    for length in (QLocale.FormatType.LongFormat, QLocale.FormatType.ShortFormat):
        for month in range(1, 13):
            spellings.add((locale.monthName(month, length), month))
            spellings.add((locale.standaloneMonthName(month, length), month))
    return frozenset(spellings)
