"""Teleconnect: teleconnections in raster time series."""


def classFactory(iface: object) -> object:
    """QGIS's entry point. The import waits until now, so that `core` works without QGIS."""
    from .plugin import TeleconnectPlugin

    return TeleconnectPlugin(iface)
