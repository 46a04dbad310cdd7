"""ENSO-oriented marine spatial association patterns (Xue and Liao 2017)."""
