"""The region, mask and extent of a stack, for algorithms with one stack or with several."""

from __future__ import annotations

from dataclasses import replace

from ...gis.read.area import Area
from ...gis.read.regions import read_region
from . import settings
from .job import Job
from .parameters import declared
from .shared import Region


def area_parameters(prefix: str, role: str) -> type:
    """Return a class of parameters like `Region`, for one of an algorithm's several stacks.

    prefix: the start of the parameters' names, as "TARGET_" for TARGET_REGION.
    role: what the labels call the stack, as "Target" for "Target's region".
    """
    parameters = {}
    for name, parameter in declared(Region).items():
        label = f"{role}'s {parameter.label[0].lower()}{parameter.label[1:]}"
        help_text = parameter.help.replace("REGION", f"{prefix}REGION")
        parameters[prefix + name] = replace(parameter, label=label, help=help_text)
    return type(f"{role}Area", (), parameters)


def area(job: Job, prefix: str = "") -> Area:
    """Return the area that REGION, MASK and EXTENT choose.

    prefix: that of the parameters' names, if they come from `area_parameters`.
    """
    region_text = job.values[f"{prefix}REGION"]
    mask = job.values[f"{prefix}MASK"]
    extent = job.values[f"{prefix}EXTENT"]
    region = None
    if region_text:
        region = read_region(region_text, settings.world_map(), f"{prefix}region".lower())
    return Area(mask, extent, prefix, region)
