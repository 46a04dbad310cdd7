"""A module or a folder for each method. All are built from the kit in `core.stats`."""
