"""The correlation-map self-organising map (Hunt et al. 2013), and our tests of it against chance.

Each cell is a *base point*, with a map of its correlations with all the cells. A SOM sorts these
maps onto a lattice of *units*, each with a *prototype* map, and the units are merged into a few
*clusters*. A cluster's base points are its *region*, and the mean of their maps is its *pattern*.

To make a SOM, start at `organise`. It uses `maps`, `sampling`, `embedding`, `lattice`, `training`,
`nearest`, `placement`, `clustering` and `assignment`.

To test its regions, start at `region_tests`, which uses `stability` and `distant_links`; and see
`trends`. All tests work on the sample of cells in `thinned`.

To compare another record with a saved SOM (`file`), start at `comparison`, and see `groups`. The
test of that comparison is set out in `permutation_test`. Its steps are in `pooling`,
`region_errors`, `blocking` and `jackknife`, and its result in `chance`.
"""
