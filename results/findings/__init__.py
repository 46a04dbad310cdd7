"""The findings of each method, in plain sentences."""
