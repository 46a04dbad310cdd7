"""Saving the components of a decomposition, and finding them in other data.

| Module | Job |
|---|---|
| `saved`, `climatology` | what is saved: the components, their filters and the preparation |
| `saving` | making that from a decomposed series |
| `file` | writing and reading the modes file |
| `dates` | matching the dates of new data to the saved ones |
| `sums`, `projection` | reading new data, and working out the components from them |
| `checks` | refusing new data that are of another kind, and warning of doubtful ones |
| `latest` | each component's latest value, and how unusual it is |
"""
