# QGIS and the tools for `make demo`, `make test` and `make lint`. The plugin itself needs only QGIS.
name: teleconnect
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - qgis=3.44
  - sqlite>=3.46 # with an older one, qgis_process dies on a missing symbol
  - libgdal-netcdf
  - libgdal-grib
  - numpy
  - scipy
  - matplotlib-base
  - pytest
  - rasterio
  - cftime
  - netcdf4
  - pip
  - pip:
      - eofs==2.0.0
      - minisom==2.3.6
      - pymannkendall==1.4.3
      - xarray
      - dask
      - distributed
      - zarr
      - hatchling
      - ruff==0.17.8
      - mypy==2.5.0
      - bandit==1.9.4
      - flake8-qgis==2.1.0
