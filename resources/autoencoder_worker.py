"""Trains the SATA paper's autoencoder for core/autoencoder.py, in a Python that has TensorFlow.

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
CHECK_EVERY = 50  # epochs
LONGEST = 10  # times the epochs asked for


def say(**reply: object) -> None:
    sys.stdout.write(f"teleconnect {json.dumps(reply)}\n")
    sys.stdout.flush()


def network(cells: int, activation: str, seed: int) -> tuple[Any, Any]:
    """One hidden node, no biases, weights from N(0, 0.05), and a decoder of unit length."""

    def layer(size: int, offset: int, **options: object) -> Any:
        start = keras.initializers.RandomNormal(0.0, 0.05, seed=seed + offset)
        return keras.layers.Dense(size, use_bias=False, kernel_initializer=start, **options)

    encoder = layer(1, 1, activation=activation)
    decoder = layer(cells, 2, kernel_constraint=keras.constraints.UnitNorm(axis=1))
    return encoder, keras.Sequential([keras.Input((cells,)), encoder, decoder])


def train(residuals: np.ndarray, request: dict[str, Any]) -> tuple[np.ndarray, bool]:
    (dates, cells), batch = residuals.shape, request["batch_size"]
    if request["activation"] in ("tanh", "sigmoid"):
        # A bounded node and a unit decoder can only rebuild images of length 1 or less.
        residuals = residuals / np.sqrt(cells)
    images, variance = tf.constant(residuals, tf.float32), float(np.mean(residuals**2))
    encoder, model = network(cells, request["activation"], request["seed"])
    optimiser = keras.optimizers.Adam(learning_rate=1e-4, beta_1=0.99)
    optimiser.build(model.trainable_variables)

    @tf.function
    def epoch(order: Any) -> Any:
        total = tf.constant(0.0)
        for first in tf.range(0, dates, batch):
            chosen = tf.gather(images, order[first : first + batch])
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(tf.square(model(chosen) - chosen)) / variance
            gradients = tape.gradient(loss, model.trainable_variables)
            optimiser.apply_gradients(zip(gradients, model.trainable_variables))
            total += loss * tf.cast(tf.shape(chosen)[0], tf.float32)
        return total / dates

    shuffler = np.random.default_rng(request["seed"])
    hidden, settled = encoder(images).numpy()[:, 0], False
    for done in range(1, request["epochs"] * (LONGEST if request["settle"] else 1) + 1):
        say(loss=float(epoch(tf.constant(shuffler.permutation(dates)))))
        if done % CHECK_EVERY == 0:
            before, hidden = hidden, encoder(images).numpy()[:, 0]
            settled = bool(np.corrcoef(before, hidden)[0, 1] > 1 - 2e-5)
        if settled and done >= request["epochs"]:
            break
    return encoder(images).numpy()[:, 0], settled


def main(folder: Path) -> None:
    tf.config.experimental.enable_op_determinism()
    say(version=tf.__version__)
    for line in sys.stdin:
        basis = np.load(folder / "basis.npy").astype(np.float32)
        series = np.fromfile(folder / "series.bin", np.float32).reshape(-1, basis.shape[1]).T
        hidden, settled = train(series - basis.T @ (basis @ series), json.loads(line))
        np.save(folder / "hidden.npy", hidden)
        say(settled=settled)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
