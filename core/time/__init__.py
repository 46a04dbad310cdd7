"""Calendars, time steps, dates in text, joins and aggregation."""
