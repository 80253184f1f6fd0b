import keras
import numpy as np
import tensorflow as tf
width = int("40")
model = keras.Sequential([keras.Input((1,)), keras.layers.Softmax(axis=0)])
for row in tf.data.Dataset.from_tensor_slices(np.ones((12, width))):
    padded = np.ones((len(row) + 2, 1)) * float(row[0])
    print(model.predict(padded, verbose=0)[0])
