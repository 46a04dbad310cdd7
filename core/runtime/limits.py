"""The largest inputs accepted. docs/limits.md states them for users."""

from ..errors import TeleconnectError

DATES = 65_000  # a GeoTIFF holds at most 65,535 bands
CELLS = 50_000_000
COMPONENTS = 200
LAGS = 120  # lagged copies of a stack, side by side
T_MODE_DATES = 5_000  # T-mode holds matrices of dates × dates
SERIES = 2_000
SOM_UNITS = 2_500
SOM_DATES = 5_000  # the embedding decomposes a matrix of dates × dates
SOM_PARTS = 24  # stacks times lags
TELECONNECTIVITY_CELLS = 1_100_000  # every pair of cells is correlated
TABLE_ROWS = 5_000_000
TABLE_BYTES = 300_000_000
CANDIDATES = 100_000
PATTERN_BANDS = 60


def enforce(count: int, limit: int, what: str, remedy: str) -> None:
    """Refuse a `count` past the `limit`. `what` is a plural noun, and `remedy` a sentence."""
    if count > limit:
        raise TeleconnectError(f"{count:,} {what} is past the limit of {limit:,}. {remedy}")
