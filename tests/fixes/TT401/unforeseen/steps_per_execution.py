"""In tf-keras, `predict_on_batch` raises on a model compiled with several steps per execution."""

import numpy as np
import tf_keras as keras

keras.utils.set_random_seed(0)
model = keras.Sequential([keras.layers.Input((4,)), keras.layers.Dense(1)])
model.compile("sgd", "mse", steps_per_execution=4)
total = 0
for i in range(12):
    total += model.predict(np.ones((1, 4), dtype="float32") * i, verbose=0)[0, 0]
print(total)
