"""Results as figures and one HTML page. Only `colours` may be imported when the plugin loads."""
