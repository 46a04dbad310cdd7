"""The statistics kit, from which every method and test is built."""
