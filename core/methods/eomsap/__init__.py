"""EOMSAP: ENSO-oriented marine spatial association patterns (Xue and Liao 2017).

It finds which variables tend to rise or drop together when an index has an event, and where. The
paper's "core item" is the series that gives the events. The modules, in the order of the work:

levels: each variable becomes the levels -1, 0 and +1 (the paper's section 2.2).
events: so does the index (section 2.3). trends: whether those events only follow time.
date_sets: the levels are packed as sets of dates, which are quick to count.
miner: finds the frequent patterns, and which of them are strong (sections 2.4 and 2.5).
table, fields: do that for the columns of a table, and for every cell of a grid.
shifts, permutation_test: test the patterns against chance, which the paper does not.
inputs, search: read stacks and an index, and take them through all of these steps.
"""
