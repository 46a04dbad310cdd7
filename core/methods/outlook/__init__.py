"""Seasonal outlooks, and their skill in years that the fit has not seen."""
