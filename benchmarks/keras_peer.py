"""The SATA paper's autoencoder, trained for one component with Keras's own fit, as in the paper."""

import sys
import time

import numpy as np
from tensorflow import keras

values = np.load(sys.argv[1])
keras.utils.set_random_seed(0)
start = keras.initializers.RandomNormal(0, 0.05)
encoder = keras.layers.Dense(1, use_bias=False, kernel_initializer=start)
decoder = keras.layers.Dense(
    values.shape[1],
    use_bias=False,
    kernel_initializer=start,
    kernel_constraint=keras.constraints.UnitNorm(axis=1),
)
model = keras.Sequential([keras.Input(values.shape[1:]), encoder, decoder])
model.compile(keras.optimizers.Adam(1e-4, beta_1=0.99), "mse")
began = time.perf_counter()
model.fit(values, values, epochs=500, batch_size=32, verbose=0)
np.savez(sys.argv[2], seconds=time.perf_counter() - began, hidden=encoder(values).numpy()[:, 0])
