"""Matching series with climate indices, and the test of the best match."""
