from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext

from qgis.core import QgsProcessingUtils

from ...core.decomposition.autoencoder import ACTIVATIONS, Autoencoder, Training
from ...core.sata import sata
from ...core.series import Series
from ...gis.read.area import Loaded
from ..framework import citations, settings
from ..framework import inputs as common
from ..framework import parameters as p
from ..framework.base import Algorithm
from ..framework.job import Job
from . import mode_outputs
from .mode_outputs import Findings


class Sata(Algorithm):
    ID, TITLE, GROUP = "sata", "SATA", "patterns"
    CITATION = citations.SATA
    SUMMARY = (
        "Finds teleconnections one after another with the sequential autoencoder for "
        "teleconnection "
        "analysis. Each is a time series and a map, and may have several centres of action."
    )
    METHOD = (
        "For each component, the hidden vector of a one-node autoencoder of the prepared series "
        "was "
        "correlated with every cell. The top share of cells by r² was averaged, those against the "
        "dominant phase inverted, and this mean was regressed out of every cell before the next "
        "component. The exact engine takes the linear autoencoder's optimum, the leading principal "
        "component, directly; the tensorflow engine trains the network. Loadings are partial "
        "correlations with each component, given the others. Gaps count as zero anomaly."
    )

    def inputs(self) -> list[p.Parameter]:
        return [common.stack()]

    def parameters(self) -> list[p.Parameter]:
        return [
            *self.inputs(),
            mode_outputs.count(),
            mode_outputs.indices(),
            *p.advanced(
                p.real(
                    "TOP_PERCENT",
                    "Cells averaged (%)",
                    "The share of the analysed area that makes each component.",
                    0.5,
                    0,
                    100,
                )
            ),
            *common.preparation("standardized"),
            *p.advanced(
                p.choice(
                    "ENGINE",
                    "Engine",
                    "exact gives at once what the linear network converges to. tensorflow trains "
                    "the paper's network, in a separate Python.",
                    ("exact", "tensorflow"),
                ),
                p.whole(
                    "EPOCHS",
                    "TensorFlow: epochs",
                    "Passes over the dates for each component.",
                    500,
                    1,
                    100_000,
                ),
                p.flag(
                    "SETTLE",
                    "TensorFlow: train until settled",
                    "Go on, for up to ten times EPOCHS, while the hidden vector still changes.",
                    True,
                ),
                p.whole(
                    "BATCH_SIZE",
                    "TensorFlow: batch size",
                    "Dates in each step of training.",
                    32,
                    1,
                    100_000,
                ),
                p.choice(
                    "ACTIVATION",
                    "TensorFlow: activation",
                    "Of the hidden node. The paper's is linear.",
                    ACTIVATIONS,
                ),
                common.seed("For TensorFlow's starting weights and the order of the dates."),
                p.path(
                    "PYTHON",
                    "TensorFlow: Python program",
                    "A python that has TensorFlow. It is remembered after a successful run.",
                    True,
                ),
            ),
            *mode_outputs.outputs(
                "each cell's partial correlation with it.",
                "cells, opposite_percent (the share of those cells' area that was inverted).",
            ),
        ]

    def load(self, job: Job) -> tuple[Sequence[Loaded], Series]:
        (loaded,) = mode_outputs.load(job, [common.field(job)], job.progress.part(0, 0.3))
        return [loaded], loaded.series

    def perform(self, job: Job) -> None:
        inputs, series = self.load(job)
        indices = mode_outputs.read_indices(job, inputs[0])
        python, network = job["PYTHON"] or settings.stored(settings.PYTHON), None
        if job["ENGINE"] == "tensorflow":
            training = Training(
                *(job[name] for name in ("EPOCHS", "BATCH_SIZE", "ACTIVATION", "SEED", "SETTLE"))
            )
            network = Autoencoder(series, python, training, QgsProcessingUtils.tempFolder())
        with network or nullcontext():
            modes = sata(
                series, job["COUNT"], job["TOP_PERCENT"], network, job.progress.part(0.3, 0.7)
            )
        if network:
            settings.store(settings.PYTHON, python)
        losses = network.losses[: len(modes.names)] if network else ()
        mode_outputs.write_findings(
            job, Findings("SATA", modes, inputs, indices, losses=losses), 0.7
        )
