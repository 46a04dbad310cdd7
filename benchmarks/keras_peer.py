"""The SATA paper's autoencoder, trained for one component with Keras's own fit, as in the paper.

The first argument names the values, (dates, cells), and the second the file for the results.
"""

import sys
import time

import numpy as np
from tensorflow import keras

values = np.load(sys.argv[1])
keras.utils.set_random_seed(0)
initializer = keras.initializers.RandomNormal(0, 0.05)
encoder = keras.layers.Dense(1, use_bias=False, kernel_initializer=initializer)
decoder = keras.layers.Dense(
    values.shape[1],
    use_bias=False,
    kernel_initializer=initializer,
    kernel_constraint=keras.constraints.UnitNorm(axis=1),
)
model = keras.Sequential([keras.Input(values.shape[1:]), encoder, decoder])
model.compile(keras.optimizers.Adam(1e-4, beta_1=0.99), "mse")
start = time.perf_counter()
model.fit(values, values, epochs=500, batch_size=32, verbose=0)
elapsed = time.perf_counter() - start
hidden = encoder(values).numpy()[:, 0]
np.savez(sys.argv[2], seconds=elapsed, hidden=hidden)
