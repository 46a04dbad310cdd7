"""Synthetic global fields with known modes, for trying the methods. Nothing here is observed."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .timeline import Timeline

FIRST_DATE, MONTHS = "1991-01", 360
# Each bump is (longitude, latitude, half-widths in degrees, amplitude).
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
_MEMORY = {"DIPOLE": 0.8, **{name: 0.3 for name in _PRESSURE if name != "ENSO"}}


class Sample:
    """One seeded climate. Fields are (dates, rows, columns) at the given cell centres."""

    def __init__(self, seed: int) -> None:
        self.timeline = Timeline.starting(FIRST_DATE, "month", MONTHS)
        self._random = np.random.default_rng(seed)
        self.indices = self._draw_indices()

    def _red_noise(self, feedback: list[float], shape: tuple[int, ...] = ()) -> np.ndarray:
        noise = self._random.standard_normal((MONTHS + 60, *shape), dtype=np.float32)
        for step in range(len(feedback), len(noise)):
            for back, factor in enumerate(feedback, 1):
                noise[step] += factor * noise[step - back]
        return noise[60:]

    def _draw_indices(self) -> dict[str, np.ndarray]:
        feedback = {"ENSO": [1.72, -0.76], **{name: [c] for name, c in _MEMORY.items()}}
        drawn = [self._red_noise(factors) for factors in feedback.values()]
        # Free of the trend and of one another, so that each mode can be told apart.
        basis = np.linalg.qr(np.column_stack([np.ones(MONTHS), np.arange(MONTHS), *drawn]))[0]
        return dict(zip(feedback, basis.T[2:] * np.sqrt(MONTHS)))

    def _field(
        self, lon: np.ndarray, lat: np.ndarray, modes: dict[str, _Bumps], noise: float, own: bool
    ) -> np.ndarray:
        from scipy.ndimage import gaussian_filter

        weather = self._red_noise([0.4], (len(lat), len(lon)))
        weather = gaussian_filter(weather, (0, 1.2, 1.8), mode=("nearest", "reflect", "wrap"))
        field = weather * (noise / weather.std())
        indices = self._draw_indices() if own else self.indices
        for name, bumps in modes.items():
            for bump in _maps(bumps, lon, lat):
                field += indices[name][:, None, None] * bump
        return field

    @staticmethod
    def _summer(lat: np.ndarray) -> np.ndarray:
        cycle = np.cos(2 * np.pi * (np.arange(MONTHS) - 7) / 12)
        return np.outer(cycle, np.sin(np.radians(2 * lat)))[:, :, None]

    def sst(self, lon: np.ndarray, lat: np.ndarray, land: np.ndarray) -> np.ndarray:
        """°C, with a warming that is fastest in the Indian Ocean."""
        mean = 28 * np.cos(np.radians(lat))[:, None] ** 2 + 1
        basin = np.outer(np.exp(-(((lat + 8) / 20) ** 2)), np.exp(-(((lon - 75) / 25) ** 2)))
        trend = np.linspace(-0.5, 0.5, MONTHS)[:, None, None] * (0.12 + 1.2 * basin)
        field = mean + 3 * self._summer(lat) + trend + self._field(lon, lat, _SST, 0.3, False)
        return np.where(land, np.nan, field)

    def pressure(self, lon: np.ndarray, lat: np.ndarray, model: bool = False) -> np.ndarray:
        """hPa. The model runs freely, so its modes have histories of their own."""
        mean = 1011 - 5 * np.cos(np.radians(6 * lat))[:, None]
        modes = _MODEL_PRESSURE if model else _PRESSURE
        return mean - 2 * self._summer(lat) + self._field(lon, lat, modes, 0.8, model)

    def rain(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """mm a day. Some of it follows ENSO at once, and some `LATE_RAIN_MONTHS` later."""
        mean = 2.5 + 5 * np.exp(-((lat[:, None] / 16) ** 2))
        field = mean + self._summer(lat) + self._field(lon, lat, _RAIN, 0.5, False)
        late = np.pad(self.indices["ENSO"], (LATE_RAIN_MONTHS, 0), "edge")[:MONTHS]
        return np.maximum(field + late[:, None, None] * sum(_maps(_LATE_RAIN, lon, lat)), 0)


def _maps(bumps: _Bumps, lon: np.ndarray, lat: np.ndarray) -> Iterator[np.ndarray]:
    for x, y, width, height, amplitude in bumps:
        east = np.exp(-((((lon - x + 180) % 360 - 180) / width) ** 2))
        yield amplitude * np.outer(np.exp(-(((lat - y) / height) ** 2)), east)
