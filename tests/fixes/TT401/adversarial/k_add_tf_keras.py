"""TT401: tf_keras keeps a predict trace per iterator spec across add."""
import numpy as np
import tf_keras as keras
model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2, kernel_initializer="ones")])
print(model.predict(np.ones((40, 2)), verbose=0)[0])
model.add(keras.layers.Softmax())
for n in range(10):
    print(model.predict(np.array([[n, 1.0]]), verbose=0))
