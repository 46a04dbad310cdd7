"""Filling the gaps of a field from its own modes. `Series` uses it, and it never uses `Series`.

| Module | Job |
|---|---|
| `reconstruction` | iterated EOF reconstruction, for a known number of modes |
| `hiding` | choosing a sample of cells, and the observed values to hide in it |
| `learning` | choosing the number of modes by the error on those values |
| `filler` | filling any block from the modes, within plausible limits |
| `refilling` | filling a stored series, with no second read of its source |
| `estimators` | the three methods of *Fill gaps*, in the data's units |
"""
