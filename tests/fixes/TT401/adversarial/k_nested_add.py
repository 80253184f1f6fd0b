"""TT401: a nested Sequential gains a layer."""
import keras
import numpy as np
base = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2, kernel_initializer="ones")])
model = keras.Sequential([keras.Input((2,)), base])
for n in range(10):
    print(model.predict(np.array([[n, 1.0]]), verbose=0))
base.add(keras.layers.Softmax())
print(model.predict(np.ones((1, 2)), verbose=0))
