"""Composites: the typical season in each phase of an index."""
