"""The statistics kit, from which every method and test is built.

Fitting
    least_squares      regression where each series has its own dates
    slopes             straight lines: least squares, Theil-Sen, and Kendall's tau
    polynomials        bases for a line or a curve in time
    step_change        abrupt changes of level
    cycle, smooth_cycle    the seasonal cycle
    detrending         removing cycle, trend and steps together
    slow_change, time_shapes    how much of a series is a line, a curve or a step
    interpolation      gaps in time
Describing
    correlation, ranking, autocorrelation
Testing
    effective_size     how many independent dates a record is worth
    prewhiten          removing autocorrelation
    heavy_tails        normal scores for a series that a few storms dominate
    tails              p from t, F and r
    significance       the test of a correlation
    resampling, circular_shifts, surrogates    records that chance could have given
    multiple_testing   the level, the false discovery rate and max-T
    sampling           a few cells that stand for many

Arrays are (dates, series) unless a docstring says otherwise. The kit knows nothing of fields or
methods. Its functions have slow twins in the tests, which are written from the formulas.
"""
