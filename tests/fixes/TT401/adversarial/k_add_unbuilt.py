"""TT401: a head is added to an unbuilt model."""
import keras
import numpy as np
L = keras.layers
model = keras.Sequential([L.Dense(1, kernel_initializer='ones')])
for n in range(10):
    out = model.predict(np.array([[n, 1.0]]), verbose=0)
    print(out, out.dtype)
model.add(L.Activation('sigmoid'))
print(model.predict(np.ones((1, 2)), verbose=0))
