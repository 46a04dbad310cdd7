"""Decompositions of a stack."""
