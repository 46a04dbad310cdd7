"""Results as figures and one HTML page. Only `terciles` may be imported when the plugin loads."""
