"""The files that an earlier run put beside a raster, and that would outlive it as if current."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...core.errors import TeleconnectError
from ...core.runtime.progress import Progress
from ...gis.read.reader import plugin_metadata
from ...gis.write.canvas_files import STYLE_MARK, canvas_files, file_contains
from ...gis.write.ingredients import sidecars
from ...gis.write.staging import Staging
from ...results.keys import ALGORITHM_KEY, RUN_KEY

# Two keys in the metadata of a further raster, which a run writes beside one of its outputs.
BESIDE_KEY = "TELECONNECT_BESIDE"  # the file name of that output
WRITTEN_AS_KEY = "TELECONNECT_WRITTEN_AS"  # its own file name, which tells it from a user's copy


def leftovers(raster: Path, algorithm: str, staging: Staging) -> list[Path]:
    """Return the files that an earlier run wrote beside `raster`, and that the new run won't use.

    The files must prove that they are that run's. So a copy, a renamed file and the work of another
    run all stay, and so do the further rasters of another algorithm. Call it once the new run has
    claimed all its own files.
    """
    metadata = plugin_metadata(str(raster))
    run_id = metadata.get(RUN_KEY)
    if not run_id:
        return []
    layers = canvas_files(raster, run_id)
    if metadata.get(ALGORITHM_KEY) == algorithm:
        layers += _further_rasters(raster, run_id)
    files = []
    for layer in layers:
        # A claim is refused for an input, an output, and a file that is read-only or open.
        with suppress(TeleconnectError):
            staging.claim(str(layer), "An earlier run's file")
            files += [layer, *sidecars(layer)]
            style = layer.with_suffix(".qml")
            if file_contains(style, STYLE_MARK):
                staging.claim(str(style), "An earlier run's style")
                files.append(style)
    return [file for file in files if os.path.isfile(file)]


def _further_rasters(raster: Path, run_id: str) -> Iterator[Path]:
    """Yield the rasters that the run wrote beside `raster`, and that still have their names."""
    for path in sorted(raster.parent.iterdir()):
        if not path.name.startswith(f"{raster.stem}_") or path.suffix != raster.suffix:
            continue
        metadata = plugin_metadata(str(path))
        if (
            metadata.get(RUN_KEY) == run_id
            and metadata.get(BESIDE_KEY) == raster.name
            and metadata.get(WRITTEN_AS_KEY) == path.name
        ):
            yield path


def was_put_beside(path: str, main_path: Path, algorithm_id: str) -> bool:
    """Whether an earlier run of an algorithm wrote a raster to accompany `main_path`."""
    metadata = plugin_metadata(path)
    if metadata.get(ALGORITHM_KEY) != algorithm_id:
        return False
    if BESIDE_KEY in metadata:
        return metadata[BESIDE_KEY] == main_path.name
    return metadata.get(RUN_KEY) == plugin_metadata(str(main_path)).get(RUN_KEY)


def remove_leftovers(files: list[Path], progress: Progress) -> None:
    """Delete the files of a run that has been replaced, and say so."""
    for file in files:
        try:
            file.unlink()
        except OSError as error:
            progress.warn(
                f"'{file}' belongs to the run that this one replaced, and could not be removed "
                f"({error.strerror}). Do not take it for a result of this run."
            )
        else:
            progress.log(f"Removed '{file.name}', of the run that this one replaced.")
