"""The correlation-map SOM."""
