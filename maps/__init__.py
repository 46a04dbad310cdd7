"""Frames, graticules and the plan of a page, for both matplotlib and QGIS to paint."""
