"""Whether a series is linked with distant places, as in a teleconnection and not in local noise."""
