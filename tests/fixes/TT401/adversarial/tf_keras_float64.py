import numpy as np
import tf_keras
model = tf_keras.Sequential([tf_keras.layers.Flatten()])
for n in range(12):
    print(model.predict(np.array([[n + 0.1, 16777217.0]]), verbose=0).tolist())
    print(model.predict(np.array([[n, 16777217]]), verbose=0).tolist())
model.summary()
