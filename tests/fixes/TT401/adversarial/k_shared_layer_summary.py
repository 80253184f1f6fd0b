"""TT401: another model shares a layer with the one that the call builds."""
import numpy as np

import tf_keras as keras
dense = keras.layers.Dense(2, kernel_initializer="ones")
model = keras.Sequential([dense])
for n in range(10):
    print(model.predict(np.array([[n, 0.5]]), verbose=0))
keras.Sequential([keras.Input((2,)), dense]).summary()
