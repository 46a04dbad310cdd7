"""The coupled modes of two fields."""
