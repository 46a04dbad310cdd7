"""Ties the statistics kit to its slow twins."""


def twin_of(*definitions):
    """Mark a test as one that sets these functions or classes against an independent version."""

    def mark(test):
        test.twin_of = definitions
        return test

    return mark
