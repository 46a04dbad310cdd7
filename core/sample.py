"""Synthetic global fields with known modes, for trying the methods. Nothing here is observed."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .timeline import Timeline

FIRST_DATE = "1991-01"
MONTHS = 360
_SPIN_UP_MONTHS = 60  # drawn and thrown away, so that red noise has forgotten its start

# A mode's map is a sum of Gaussian bumps. Each is (longitude, latitude, half-width in longitude,
# half-width in latitude, amplitude), with the first four in degrees.
_Bumps = tuple[tuple[float, float, float, float, float], ...]
_SST: dict[str, _Bumps] = {
    "ENSO": ((-140, 0, 44, 13, 1.4), (135, 8, 16, 14, -0.4), (-165, 35, 22, 9, -0.4)),
    "DIPOLE": ((-10, -14, 17, 10, 0.9), (-28, -38, 21, 10, -0.9)),
}
_RAIN: dict[str, _Bumps] = {
    "ENSO": ((-160, 0, 34, 9, 2.4), (122, -6, 22, 15, -2.0), (-55, -2, 14, 9, -1.2)),
    "DIPOLE": ((-5, -8, 14, 9, 0.8),),
}
# A link to find: rain over eastern Australia and southern Africa follows ENSO by a season.
LATE_RAIN_MONTHS = 3
_LATE_RAIN: _Bumps = ((143, -28, 13, 9, -0.7), (26, -24, 12, 9, -0.6))
_PRESSURE: dict[str, _Bumps] = {
    "ENSO": ((-130, -10, 45, 22, -1.5), (120, -10, 45, 22, 1.5)),
    "SEESAW": ((-22, 65, 38, 12, -4.0), (-25, 37, 38, 11, 3.0)),
    "PACIFIC": ((-168, 48, 30, 13, -3.5), (-110, 55, 20, 11, 1.8)),
    "ANNULAR": ((0, -90, 1e9, 24, -4.0), (0, -45, 1e9, 10, 1.8)),
    "EURASIAN": ((35, 60, 35, 15, 3.0), (115, 45, 35, 15, -2.2)),
    "TROPICAL": ((0, 5, 70, 24, 1.4), (180, 18, 50, 14, 0.9)),
    "ARCTIC": ((0, 90, 1e9, 16, 3.5), (-85, 32, 30, 14, -1.6)),
}
# The model's ENSO is weak and too far west, and its Atlantic seesaw too far east.
_MODEL_PRESSURE = {
    **_PRESSURE,
    "ENSO": ((-160, -8, 40, 18, -0.9), (100, -8, 40, 18, 0.9)),
    "SEESAW": ((5, 67, 42, 12, -4.0), (0, 39, 42, 11, 3.0)),
}
# The autoregressive coefficients of each mode's index, from lag 1. ENSO's two make it oscillate.
_INDEX_COEFFICIENTS = {
    "ENSO": [1.72, -0.76],
    "DIPOLE": [0.8],
    **{name: [0.3] for name in _PRESSURE if name != "ENSO"},
}
_WEATHER_COEFFICIENTS = [0.4]
_WEATHER_SMOOTHING = (0, 1.2, 1.8)  # a Gaussian's deviation along dates, rows and columns


class Sample:
    """One synthetic climate, drawn from a `seed`.

    Each field is a mean, a seasonal cycle, some modes and red-noise weather. It is (dates, rows,
    columns), at the cell centres `lon` and `lat` in degrees. Fields share one stream of random
    numbers, so they depend on the order in which they are asked for.

    `timeline` has the months, and `indices` the true standardized index of each mode.
    """

    def __init__(self, seed: int) -> None:
        self.timeline = Timeline.starting(FIRST_DATE, "month", MONTHS)
        self._random = np.random.default_rng(seed)
        self.indices = self._draw_indices()

    def sst(self, lon: np.ndarray, lat: np.ndarray, land: np.ndarray) -> np.ndarray:
        """Sea surface temperature in °C, with a warming that is fastest in the Indian Ocean.

        land: flags the cells that are NaN, (rows, columns).
        """
        mean = 28 * np.cos(np.radians(lat))[:, None] ** 2 + 1
        indian_ocean = np.outer(_bell(lat + 8, 20), _bell(lon - 75, 25))
        total_warming = 0.12 + 1.2 * indian_ocean
        progress = np.linspace(-0.5, 0.5, MONTHS)  # through the record, from its middle
        trend = progress[:, None, None] * total_warming
        anomalies = self._anomalies(lon, lat, _SST, weather_deviation=0.3)
        field = mean + 3 * _seasonal_cycle(lat) + trend + anomalies
        return np.where(land, np.nan, field)

    def pressure(self, lon: np.ndarray, lat: np.ndarray, model: bool = False) -> np.ndarray:
        """Sea level pressure in hPa.

        model: imitate a climate model. It runs freely, so its modes have histories of their own.
        """
        mean = 1011 - 5 * np.cos(np.radians(6 * lat))[:, None]
        modes = _MODEL_PRESSURE if model else _PRESSURE
        anomalies = self._anomalies(lon, lat, modes, weather_deviation=0.8, new_indices=model)
        return mean - 2 * _seasonal_cycle(lat) + anomalies

    def rain(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Rain in mm a day. Some of it follows ENSO at once, and some `LATE_RAIN_MONTHS` later."""
        mean = 2.5 + 5 * _bell(lat[:, None], 16)
        field = self._anomalies(lon, lat, _RAIN, weather_deviation=0.5)
        field = mean + _seasonal_cycle(lat) + field
        # The first value stands in for the months before the record.
        padded_enso = np.pad(self.indices["ENSO"], (LATE_RAIN_MONTHS, 0), "edge")
        earlier_enso = padded_enso[:MONTHS]
        late_pattern = sum(_bump_maps(_LATE_RAIN, lon, lat))
        return np.maximum(field + earlier_enso[:, None, None] * late_pattern, 0)

    def _red_noise(self, coefficients: list[float], shape: tuple[int, ...] = ()) -> np.ndarray:
        """Draw xₜ = Σₖ φₖ xₜ₋ₖ + εₜ, (months, *shape), with these `coefficients` φ from lag 1."""
        drawn_months = _SPIN_UP_MONTHS + MONTHS
        noise = self._random.standard_normal((drawn_months, *shape), dtype=np.float32)
        for month in range(len(coefficients), len(noise)):
            for lag, coefficient in enumerate(coefficients, 1):
                noise[month] += coefficient * noise[month - lag]
        return noise[_SPIN_UP_MONTHS:]

    def _draw_indices(self) -> dict[str, np.ndarray]:
        """Draw each mode's index, with a mean of 0 and a variance of 1.

        They are made orthogonal to the trend and to one another, so each mode can be told apart.
        """
        series = [self._red_noise(coefficients) for coefficients in _INDEX_COEFFICIENTS.values()]
        line = [np.ones(MONTHS), np.arange(MONTHS)]
        # QR makes each column orthogonal to those before it, and of unit length.
        columns = np.column_stack([*line, *series])
        orthonormal, _ = np.linalg.qr(columns)
        indices = orthonormal.T[len(line) :] * np.sqrt(MONTHS)
        return dict(zip(_INDEX_COEFFICIENTS, indices))

    def _anomalies(
        self,
        lon: np.ndarray,
        lat: np.ndarray,
        modes: dict[str, _Bumps],
        weather_deviation: float,
        new_indices: bool = False,
    ) -> np.ndarray:
        """Smooth weather, plus each mode's map times its index, which may be drawn anew."""
        from scipy.ndimage import gaussian_filter

        weather = self._red_noise(_WEATHER_COEFFICIENTS, (len(lat), len(lon)))
        weather = gaussian_filter(weather, _WEATHER_SMOOTHING, mode=("nearest", "reflect", "wrap"))
        field = weather * (weather_deviation / weather.std())
        indices = self._draw_indices() if new_indices else self.indices
        for name, bumps in modes.items():
            for bump_map in _bump_maps(bumps, lon, lat):
                field += indices[name][:, None, None] * bump_map
        return field


def _seasonal_cycle(lat: np.ndarray) -> np.ndarray:
    """(dates, rows, 1): a wave that is highest in late summer, reaching 1 at 45° of latitude."""
    months_since_august = np.arange(MONTHS) - 7
    peaks_in_august = np.cos(2 * np.pi * months_since_august / 12)
    amplitudes = np.sin(np.radians(2 * lat))  # negative in the south, which peaks in February
    return np.outer(peaks_in_august, amplitudes)[:, :, None]


def _bell(offset: np.ndarray, half_width: float) -> np.ndarray:
    """A Gaussian that is 1 at an `offset` of 0, and 1/e at the `half_width`."""
    return np.exp(-((offset / half_width) ** 2))


def _bump_maps(bumps: _Bumps, lon: np.ndarray, lat: np.ndarray) -> Iterator[np.ndarray]:
    """The map of each bump, (rows, columns)."""
    for centre_lon, centre_lat, lon_width, lat_width, amplitude in bumps:
        degrees_east = (lon - centre_lon + 180) % 360 - 180
        by_row = _bell(lat - centre_lat, lat_width)
        by_column = _bell(degrees_east, lon_width)
        yield amplitude * np.outer(by_row, by_column)
