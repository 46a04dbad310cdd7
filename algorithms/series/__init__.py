"""Statistics of cells, sites and series."""
