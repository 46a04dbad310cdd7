"""Seasonal outlooks, and their skill in years that the fit has not seen.

Start with `folds`, which gives the whole procedure and its formulas. In the order of a run:

- `pairing`, `predictors`: which seasons go together, and which indices may not predict.
- `yearly`: each side's values, standardised anew for each fold.
- `folds`, `trends`, `ranks`, `terciles`: the steps of one year's forecast.
- `model`: those steps for every year.
- `skill`, `significance`, `verdicts`: the scores, the tests, and where a forecast is given.
- `block_results`: the maps and sums that a block of the target contributes.
- `diagrams`: the reliability and ROC curves, from those sums.
- `retroactive`: the skill of outlooks from earlier years only.
- `verified`: the function `outlook`, which runs it all, and its result.
"""
