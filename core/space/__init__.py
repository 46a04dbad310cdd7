"""Places, areas and regions on the Earth."""
