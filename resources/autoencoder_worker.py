"""Trains the SATA paper's autoencoder for the plugin, in a Python that has TensorFlow.

The folder named on the command line holds series.bin (cells x dates, float32) and basis.npy (the
components to regress out). Each line of JSON on standard input asks for one training, whose hidden
vector is left in hidden.npy. The process ends when its input closes.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

keras = tf.keras
EPOCHS_BETWEEN_CHECKS = 50
MOST_EPOCHS_FACTOR = 10  # to converge, training may take so many times the epochs requested
CONVERGED_CORRELATION = 1 - 2e-5  # of the hidden vector with that of the check before


def send(**reply: object) -> None:
    """Write a line of JSON for the plugin. Its prefix sets it apart from TensorFlow's output."""
    sys.stdout.write(f"teleconnect {json.dumps(reply)}\n")
    sys.stdout.flush()


def build_network(cells: int, activation: str, seed: int) -> tuple[Any, Any]:
    """Return the encoder, and the whole autoencoder.

    It has one hidden node, no biases, weights drawn from N(0, 0.05), and a decoder of unit length.
    """

    def dense_layer(size: int, layer_seed: int, **options: object) -> Any:
        initializer = keras.initializers.RandomNormal(0.0, 0.05, seed=layer_seed)
        return keras.layers.Dense(size, use_bias=False, kernel_initializer=initializer, **options)

    encoder = dense_layer(1, seed + 1, activation=activation)
    unit_length = keras.constraints.UnitNorm(axis=1)
    decoder = dense_layer(cells, seed + 2, kernel_constraint=unit_length)
    model = keras.Sequential([keras.Input((cells,)), encoder, decoder])
    return encoder, model


def train(residuals: np.ndarray, request: dict[str, Any]) -> tuple[np.ndarray, bool]:
    """Train an autoencoder, and return its hidden vector, (dates,), and whether that converged.

    The loss is the mean squared error, as a share of the mean square of the residuals.

    residuals: (dates, cells).
    request: the `activation`, `batch_size`, `epochs` and `seed`, and whether to `settle`, which is
        to go on past those epochs until the hidden vector has converged.
    """
    dates, cells = residuals.shape
    batch_size = request["batch_size"]
    if request["activation"] in ("tanh", "sigmoid"):
        # A bounded node and a unit decoder can only rebuild images of length 1 or less.
        residuals = residuals / np.sqrt(cells)
    images = tf.constant(residuals, tf.float32)
    variance = float(np.mean(residuals**2))
    encoder, model = build_network(cells, request["activation"], request["seed"])
    optimiser = keras.optimizers.Adam(learning_rate=1e-4, beta_1=0.99)
    optimiser.build(model.trainable_variables)

    @tf.function
    def run_epoch(order: Any) -> Any:
        total_loss = tf.constant(0.0)
        for start in tf.range(0, dates, batch_size):
            batch = tf.gather(images, order[start : start + batch_size])
            with tf.GradientTape() as tape:
                errors = model(batch) - batch
                loss = tf.reduce_mean(tf.square(errors)) / variance
            gradients = tape.gradient(loss, model.trainable_variables)
            optimiser.apply_gradients(zip(gradients, model.trainable_variables))
            image_count = tf.cast(tf.shape(batch)[0], tf.float32)
            total_loss += loss * image_count
        return total_loss / dates

    def hidden_vector() -> np.ndarray:
        return encoder(images).numpy()[:, 0]

    least_epochs = request["epochs"]
    most_epochs = least_epochs
    if request["settle"]:
        most_epochs *= MOST_EPOCHS_FACTOR
    random = np.random.default_rng(request["seed"])
    previous = hidden_vector()
    converged = False
    for epoch in range(1, most_epochs + 1):
        order = tf.constant(random.permutation(dates))
        send(loss=float(run_epoch(order)))
        if epoch % EPOCHS_BETWEEN_CHECKS == 0:
            current = hidden_vector()
            correlation = np.corrcoef(previous, current)[0, 1]
            converged = bool(correlation > CONVERGED_CORRELATION)
            previous = current
        if converged and epoch >= least_epochs:
            break
    return hidden_vector(), converged


def read_residuals(folder: Path) -> np.ndarray:
    """Return the series, (dates, cells), less its projection on the orthonormal basis."""
    basis = np.load(folder / "basis.npy").astype(np.float32)
    dates = basis.shape[1]
    values = np.fromfile(folder / "series.bin", np.float32)
    series = values.reshape(-1, dates).T
    return series - basis.T @ (basis @ series)


def main(folder: Path) -> None:
    """Serve requests from standard input until it closes."""
    tf.config.experimental.enable_op_determinism()
    send(version=tf.__version__)
    for line in sys.stdin:
        request = json.loads(line)
        hidden, converged = train(read_residuals(folder), request)
        np.save(folder / "hidden.npy", hidden)
        send(settled=converged)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
