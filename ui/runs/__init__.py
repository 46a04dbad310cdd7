"""The project's results, run by run: listing them, showing one alone, and keeping them."""
