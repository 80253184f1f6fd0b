"""`predict` casts with NumPy, which keeps subnormal numbers."""
import keras
import numpy as np

model = keras.Sequential([keras.Input((1,)), keras.layers.Flatten()])
for n in range(10):
    print(model.predict(np.array([[1e-40 * n]]), verbose=0).tolist())
