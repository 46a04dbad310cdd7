"""The names of the metadata items in which a raster tells what it is. See docs/formats.md."""

DESCRIPTION_KEY = "TELECONNECT_DESCRIPTION"

# The run that wrote the raster. No surface may decide anything by the first three.
ALGORITHM_KEY = "TELECONNECT_ALGORITHM"
OUTPUT_KEY = "TELECONNECT_OUTPUT"
PARAMETERS_KEY = "TELECONNECT_PARAMETERS"
VERSION_KEY = "TELECONNECT_VERSION"
RUN_KEY = "TELECONNECT_RUN"
SIDECAR_KEY = "TELECONNECT_EXPLORER"
REPORT_KEY = "TELECONNECT_REPORT"
CELLS_KEY = "TELECONNECT_CELLS"  # the name under which the sidecar holds the status of its cells

# The stacks behind it. A later run that takes the raster as its input reads these.
CREDIT_KEY = "CREDIT"
DATA_KEY = "TELECONNECT_DATA"
MEANING_KEY = "TELECONNECT_MEANING"
PERIOD_KEY = "TELECONNECT_PERIOD"

# Parts of the description, which are also written on their own for earlier releases and scripts.
LOOK_KEY = "TELECONNECT_LOOK"
SIGNIFICANCE_KEY = "TELECONNECT_SIGNIFICANCE"
TITLE_KEY = "TELECONNECT_TITLE"
WORDING_KEY = "TELECONNECT_WORDING"
