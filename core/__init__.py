"""The methods, on numpy arrays. Series are (dates, cells); standard deviations divide by n.

scipy is imported inside the functions that use it, so that loading the plugin stays quick and
works where scipy is absent.
"""
