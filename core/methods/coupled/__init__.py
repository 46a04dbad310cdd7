"""The coupled modes of two fields.

`modes` runs the analysis, on the algebra of `canonical`. `shift_test` gives each pair its p.
"""
