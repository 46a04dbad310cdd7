"""The algorithms that get data ready: fetching, stacking, regridding, aggregating and filling."""
