"""Climate indices: tables of named series, and the indices that are known by name."""
