"""Saved components, and finding them in other data."""
