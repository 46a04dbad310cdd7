"""The Processing provider: one thin module for each algorithm, and what they share."""
