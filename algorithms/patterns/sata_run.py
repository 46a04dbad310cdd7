"""What SATA and Extended SATA share."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext

from qgis.core import QgsProcessingUtils

from ...core.decomposition.autoencoder import ACTIVATIONS, Autoencoder, Training
from ...core.field import Field
from ...core.sata import sata
from ..framework import parameters as p
from ..framework import settings, shared
from ..framework.job import Job
from ..framework.shared import Common, Preparing
from .mode_outputs import (
    TESTS,
    ModeParameters,
    WrittenWithCentres,
    joined,
    load,
    resampling,
    summary_with,
    write_modes,
)

METHOD = (
    "For each component, the hidden vector of a one-node autoencoder of the prepared series was "
    "correlated with every cell. The top share of cells by r² was averaged, those against the "
    "dominant phase inverted, and this mean was regressed out of every cell before the next "
    "component. The exact engine takes the linear autoencoder's optimum, the leading principal "
    "component, directly; the tensorflow engine trains the network. Loadings are partial "
    "correlations with each component, given the others. "
    f"{TESTS}"
)


class SataOptions:
    ASKED = ModeParameters
    TOP_PERCENT = p.real(
        "Cells averaged (%)", "The share of the analysed area that makes each component.", 0.5, 100
    ).advanced()
    PREPARING, PREPROCESS = Preparing, shared.preprocess("standardized")
    ENGINE = p.choice(
        "Engine",
        "exact gives at once what the linear network converges to. tensorflow trains the paper's "
        "network, in a separate Python.",
        ("exact", "tensorflow"),
    ).advanced()
    EPOCHS = p.whole(
        "TensorFlow: epochs", "Passes over the dates for each component.", 500, 1, 100_000
    ).advanced()
    SETTLE = p.flag(
        "TensorFlow: train until settled",
        "Go on, for up to ten times EPOCHS, while the hidden vector still changes.",
        True,
    ).advanced()
    BATCH_SIZE = p.whole(
        "TensorFlow: batch size", "Dates in each step of training.", 32, 1, 100_000
    ).advanced()
    ACTIVATION = p.choice(
        "TensorFlow: activation", "Of the hidden node. The paper's is linear.", ACTIVATIONS
    ).advanced()
    SEED = Common.SEED.but(
        "For the tests, and for TensorFlow's starting weights and order of dates."
    )
    PYTHON = p.path(
        "TensorFlow: Python program",
        "A python that has TensorFlow. It is remembered after a successful run.",
        optional=True,
    ).advanced()
    WRITTEN = WrittenWithCentres
    SUMMARY = summary_with(
        "cells, opposite_percent (the share of those cells' area that was inverted)."
    )


def run_sata(job: Job, fields: Sequence[Field], lags: Sequence[int] = (0,)) -> None:
    (members, indices), own = load(job, fields), SataOptions
    series = joined(job, members, lags)
    python, network = job[own.PYTHON] or settings.stored(settings.PYTHON), None
    if job[own.ENGINE] == "tensorflow":
        passes = job[own.EPOCHS], job[own.BATCH_SIZE]
        training = Training(*passes, job[own.ACTIVATION], job[own.SEED], job[own.SETTLE])
        network = Autoencoder(series, python, training, QgsProcessingUtils.tempFolder())
    with network or nullcontext():
        options = job[ModeParameters.COUNT], job[own.TOP_PERCENT], network
        modes = sata(series, *options, job.progress.part(0.3, 0.7), resampling(job))
    if network:
        settings.store(settings.PYTHON, python)
    write_modes(job, modes, indices, "SATA", network.losses[: len(modes.names)] if network else ())
