"""Coordinate systems, grids and shapes."""
