"""Each cell's trend through the years, its shape and its test."""
