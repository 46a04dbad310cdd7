"""The names of the months in every language that Qt knows."""

from __future__ import annotations

from functools import lru_cache

from qgis.PyQt.QtCore import QLocale

from ...core.io.tables.month_names import Languages


@lru_cache(maxsize=1)
def languages() -> Languages:
    """Long and short names, as they stand alone and as they are inflected in a date."""
    matches = QLocale.matchingLocales(
        QLocale.Language.AnyLanguage, QLocale.Script.AnyScript, QLocale.Country.AnyCountry
    )
    # In Qt 5.15 these give English months until they are made afresh from their names.
    locales = [QLocale(locale.bcp47Name()) for locale in matches]
    lengths = (QLocale.FormatType.LongFormat, QLocale.FormatType.ShortFormat)
    spellings = {
        frozenset(
            (name_of(month, length), month)
            for name_of in (locale.monthName, locale.standaloneMonthName)
            for length in lengths
            for month in range(1, 13)
        )
        for locale in locales
    }
    return Languages(sorted(map(sorted, spellings)))
