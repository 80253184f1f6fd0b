"""predict widens float16 input, and predict_on_batch does not."""

import keras
import numpy as np

keras.utils.set_random_seed(0)


class Scale(keras.Model):
    def __init__(self):
        super().__init__(autocast=False)

    def call(self, x):
        return x * x


model = Scale()
total = 0
for i in range(12):
    total += float(model.predict(np.full((1, 4), 100 * i, dtype="float16"), verbose=0)[0, 0])
print(total)
