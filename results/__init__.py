"""What a result is, and its findings in words. Every surface reads a result from here."""
