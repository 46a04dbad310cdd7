"""Teleconnect: teleconnections in raster time series."""


def classFactory(iface: object) -> object:
    """Return the plugin. This is QGIS's entry point.

    The import is inside the function, so that `core` can be used without QGIS.
    """
    from .plugin import TeleconnectPlugin

    return TeleconnectPlugin(iface)
