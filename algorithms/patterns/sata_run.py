"""What SATA and Extended SATA share."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext

from qgis.core import QgsProcessingUtils

from ...core.decomposition.autoencoder import ACTIVATIONS, Autoencoder, Training
from ...core.field import Field
from ...core.sata import sata
from ...core.series import Series
from ...results.declared.options import SataOptions
from ..framework import parameters as p
from ..framework import settings
from ..framework.job import Job
from ..framework.shared import Common, Preparing
from .mode_inputs import fitting_progress, join_with_lags, load, resampling
from .mode_outputs import write_modes
from .mode_parameters import TESTS, ModeParameters, OutputsWithCentres, summary_with

METHOD = (
    "For each component, the hidden vector of a one-node autoencoder of the prepared series was "
    "correlated with every cell. The top share of cells by r² was averaged, those against the "
    "dominant phase inverted, and this mean was regressed out of every cell before the next "
    "component. The exact engine takes the linear autoencoder's optimum, the leading principal "
    "component, directly; the tensorflow engine trains the network. Loadings are partial "
    "correlations with each component, given the others. "
    f"{TESTS}"
)


class SataParameters:
    """The parameters and outputs of both algorithms."""

    DECOMPOSITION = ModeParameters
    TOP_PERCENT = p.from_option(SataOptions.TOP_PERCENT).advanced()
    PREPARING = Preparing
    PREPROCESS = p.from_option(SataOptions.PREPROCESS).advanced()
    ENGINE = p.choice(
        "Engine",
        "exact gives at once what the linear network converges to. tensorflow trains the paper's "
        "network, in a separate Python.",
        ("exact", "tensorflow"),
    ).advanced()
    EPOCHS = p.integer(
        "TensorFlow: epochs",
        "Passes over the dates for each component.",
        Training.epochs,
        1,
        100_000,
    ).advanced()
    SETTLE = p.flag(
        "TensorFlow: train until settled",
        "Go on, for up to ten times EPOCHS, while the hidden vector still changes.",
        Training.settle,
    ).advanced()
    BATCH_SIZE = p.integer(
        "TensorFlow: batch size", "Dates in each step of training.", Training.batch_size, 1, 100_000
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
    OUTPUTS = OutputsWithCentres
    SUMMARY = summary_with(
        "cells, opposite_percent (the share of those cells' area that was inverted)."
    )


def run_sata(
    job: Job, fields: Sequence[Field], lags: Sequence[int] = (0,), method: str = "SATA"
) -> None:
    """Run SATA in S-mode on the fields joined at the `lags`, and write its outputs.

    method: its name in titles.
    """
    members, indices = load(job, fields)
    series = join_with_lags(job, members, lags)
    python = job[SataParameters.PYTHON]
    if not python:
        python = settings.stored(settings.PYTHON)
    network = None
    if job[SataParameters.ENGINE] == "tensorflow":
        network = _autoencoder(job, series, python)

    count = job[ModeParameters.COUNT]
    top_percent = job[SataParameters.TOP_PERCENT]
    with nullcontext() if network is None else network:
        modes = sata(series, count, top_percent, network, fitting_progress(job), resampling(job))

    losses: Sequence[Sequence[float]] = ()
    if network is not None:
        settings.store(settings.PYTHON, python)  # only once it has worked
        losses = network.losses[: len(modes.names)]
    write_modes(job, modes, indices, method, losses)


def _autoencoder(job: Job, series: Series, python: str) -> Autoencoder:
    """Set up the network that TensorFlow trains in the separate program `python`."""
    training = Training(
        epochs=job[SataParameters.EPOCHS],
        batch_size=job[SataParameters.BATCH_SIZE],
        activation=job[SataParameters.ACTIVATION],
        seed=job[SataParameters.SEED],
        settle=job[SataParameters.SETTLE],
    )
    return Autoencoder(series, python, training, QgsProcessingUtils.tempFolder())
