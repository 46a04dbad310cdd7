"""EOMSAP and its parts."""
