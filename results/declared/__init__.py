"""What is always true of each kind of result. A new per-cell statistic is a new module here."""
