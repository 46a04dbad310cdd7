"""The correlation-map self-organising map (Hunt et al. 2013)."""
