"""TT401: the summary of a part of a model that was built by the call."""
import numpy as np

import tf_keras as keras
encoder = keras.Sequential([keras.layers.Dense(2, kernel_initializer="ones")])
model = keras.Sequential([encoder, keras.layers.Dense(1, kernel_initializer="ones")])
for n in range(10):
    print(model.predict(np.array([[n, 0.5]]), verbose=0))
encoder.summary()
