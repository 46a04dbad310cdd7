"""The CF conventions, and the habits of real files, as one set of rules for every reader.

The rules know neither GDAL nor xarray. Each reader describes its variables as a `CFVariable`, and
their values as `Declared` and `Stored`.

    axes, lonlat    which dimension or coordinate is time, level, member, longitude or latitude
    dates           dates from units, calendars, bounds, climatologies and leads
    declared        what the attributes say of the values: names, units, codes, ranges, packing
    values          which stored numbers are data, from `codes`, `valid_range` and `packing`
"""
