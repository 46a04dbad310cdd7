"""The climate indices that are known by name, and what a series of a table stands for."""

from __future__ import annotations

from typing import NamedTuple


class Window(NamedTuple):
    """The months that a monthly row averages: its month, so many `before`, and so many `after`.

    >>> Window(before=1, after=1).months
    3
    """

    before: int = 0
    after: int = 0

    @property
    def months(self) -> int:
        """The number of months, which is 1 for a series that is not a running mean."""
        return self.before + 1 + self.after


ONE_MONTH = Window()
TWO_MONTHS = Window(1, 0)  # DECJAN is the row of January
THREE_MONTHS = Window(1, 1)  # DJF is the row of January


class KnownIndex(NamedTuple):
    """An index as its producers publish it.

    name: the usual short name, as 'SOI'.
    high, low: its phases at high and at low values. They fit into 'in 10 ... years'.
    spellings: a regular expression for its names, in lower case, without accents, and with a
        space between words and numbers, so that 'Niño3.4' is 'nino 3 4'.
    window: the months that each of its published rows averages.
    """

    name: str
    full_name: str
    high: str
    low: str
    spellings: str
    window: Window = ONE_MONTH


def _enso_index(
    name: str, full_name: str, spellings: str, window: Window = ONE_MONTH
) -> KnownIndex:
    """Describe an index whose high values mean El Niño."""
    return KnownIndex(name, full_name, "El Niño", "La Niña", spellings, window)


def _signed_index(name: str, full_name: str, spellings: str) -> KnownIndex:
    """Describe an index whose phases are called positive and negative."""
    return KnownIndex(name, full_name, f"positive {name}", f"negative {name}", spellings)


def _warmth_index(name: str, full_name: str, spellings: str) -> KnownIndex:
    """Describe an index whose phases are called warm and cool."""
    return KnownIndex(name, full_name, f"warm {name}", f"cool {name}", spellings)


# NOAA PSL spells its files of the Niño regions nina1, nina3, nina34 and nina4. The longest
# spellings of ONI and SOI are the headings of CPC's files, which do not name them.
_INDICES = (
    _enso_index(
        "RONI", "Relative Oceanic Niño Index", "roni|relative (oni|oceanic nino)", THREE_MONTHS
    ),
    _enso_index(
        "ONI",
        "Oceanic Niño Index",
        "oni|ocean(ic)? nino|oceanico (del? )?(el )?nino|seas yr total anom",
        THREE_MONTHS,
    ),
    _enso_index("MEI", "Multivariate ENSO Index", "mei(v|ext)?|multivariate enso", TWO_MONTHS),
    _enso_index("Niño 3.4", "Niño 3.4 sea surface temperature anomaly", "nin[oa] (anom )?3 ?4"),
    _enso_index("Niño 3", "Niño 3 sea surface temperature anomaly", "nin[oa] 3"),
    _enso_index("Niño 4", "Niño 4 sea surface temperature anomaly", "nin[oa] 4"),
    # A series called only ENSO may have either sign, but that of our sample data is known.
    _enso_index("synthetic ENSO", "synthetic ENSO index of the sample data", "synthetic enso"),
    _warmth_index("Niño 1+2", "Niño 1+2 sea surface temperature anomaly", "nin[oa] 1( ?2)?"),
    KnownIndex(
        "SOI",
        "Southern Oscillation Index",
        "La Niña",
        "El Niño",
        "soi|southern oscillation|stand tahiti stand darwin sea level press",
    ),
    KnownIndex(
        "EMI", "El Niño Modoki Index", "El Niño Modoki", "La Niña Modoki", "emi|(el nino )?modoki"
    ),
    KnownIndex(
        "DMI",
        "Dipole Mode Index of the Indian Ocean",
        "positive IOD",
        "negative IOD",
        "dmi|iod|dipole mode|indian ocean dipole",
    ),
    _signed_index("PDO", "Pacific Decadal Oscillation", "pdo|pacific decadal oscillation"),
    _signed_index(
        "IPO", "Interdecadal Pacific Oscillation", "ipo|interdecadal pacific oscillation"
    ),
    _signed_index("NPGO", "North Pacific Gyre Oscillation", "npgo|north pacific gyre oscillation"),
    _signed_index("PMM", "Pacific Meridional Mode", "pmm(sst)?|pacific meridional mode"),
    _signed_index("AMM", "Atlantic Meridional Mode", "amm(sst)?|atlantic meridional mode"),
    _warmth_index(
        "AMO",
        "Atlantic Multidecadal Oscillation",
        "amo|amv|amon us|atlantic multi ?decadal (oscillation|variability)",
    ),
    _warmth_index("TNA", "Tropical Northern Atlantic index", "tna|tropical north(ern)? atlantic"),
    _warmth_index("TSA", "Tropical Southern Atlantic index", "tsa|tropical south(ern)? atlantic"),
    KnownIndex(
        "ATL3", "Atlantic Niño index", "Atlantic Niño", "Atlantic Niña", "atl 3|atlantic nino"
    ),
    _signed_index("SAOD", "South Atlantic Ocean Dipole", "saodi?|south atlantic ocean dipole"),
    _signed_index(
        "SIOD", "Subtropical Indian Ocean Dipole", "siod|subtropical indian ocean dipole"
    ),
    _signed_index("NAO", "North Atlantic Oscillation", "nao|north atlantic oscillation"),
    _signed_index("AO", "Arctic Oscillation", "ao|arctic oscillation|northern annular mode"),
    _signed_index(
        "SAM", "Southern Annular Mode", "sam|aao|southern annular mode|antarctic oscillation"
    ),
    _signed_index("PNA", "Pacific-North American pattern", "pna|pacific north american?"),
    KnownIndex(
        "QBO",
        "Quasi-Biennial Oscillation",
        "westerly QBO",
        "easterly QBO",
        "qbo|quasi biennial oscillation",
    ),
)
KNOWN_INDICES = {index.name: index for index in _INDICES}


class Identity(NamedTuple):
    """What a series is: one of `KNOWN_INDICES` or None, and the months that each row averages.

    fitted: it was chosen or weighted to match a response stack, as coupled modes are, so it would
        seem to predict that stack even if both were noise.
    """

    index: KnownIndex | None = None  # type: ignore[assignment]  # it hides tuple.index
    window: Window = ONE_MONTH
    fitted: bool = False

    @classmethod
    def of(cls, index: KnownIndex | None) -> Identity:
        """Return the identity of an index, with the window that it is published with."""
        return cls(index, index.window) if index else cls()

    def phases(self, name: str) -> tuple[str, str]:
        """Return the words for high and for low values of a series called `name`.

        >>> Identity.of(KNOWN_INDICES["SOI"]).phases("soi"), Identity().phases("flow")
        (('La Niña', 'El Niño'), ('high flow', 'low flow'))
        """
        if self.index:
            return self.index.high, self.index.low
        return f"high {name}", f"low {name}"
