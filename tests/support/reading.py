"""What the plugin reads from a raster, seen through a run that changes no value."""

from support.files import read


def copied(run, source, **options):
    return read(run("anomalies", "OUTPUT", INPUT=source, PREPROCESS="none", **options)["OUTPUT"])
