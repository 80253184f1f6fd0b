"""TT401: the cached predict function is stale after add, by its trace key."""
import keras
import numpy as np
model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2, kernel_initializer="ones")])
for n in range(10):
    row = np.array([[n, 1.0]])
    print(model.predict(row, verbose=0))
model.add(keras.layers.Softmax())
print(model.predict(np.array([[1.0, 1.0]]), verbose=0))
