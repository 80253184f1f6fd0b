import keras
import tensorflow as tf

model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, kernel_initializer="ones")])
for step in range(6):
    rows = tf.fill([1, 2], float(step))
    print(model.predict(tf.data.Dataset.from_tensors(rows) if step else rows, verbose=0))
