"""Index tables: reading them from text, and comparing their series."""
