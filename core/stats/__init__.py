"""Statistics of each cell, or of each pair of cells."""
