"""A slice beyond the end has no rows, which only `predict` refuses."""
import keras
import numpy as np

model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, kernel_initializer="ones")])
data = np.ones((16, 2))
for n in range(0, 24, 2):
    print(model.predict(data[n : n + 2], verbose=0))
