"""Filling the gaps of a field from its own modes. `Series` uses it, and it never uses `Series`."""
