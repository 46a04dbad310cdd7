"""Correlating and regressing every cell on index series."""
