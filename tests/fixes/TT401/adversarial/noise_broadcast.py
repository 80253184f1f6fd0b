import keras
import tensorflow as tf
model = keras.Sequential([keras.Input((1,)), keras.layers.Softmax(axis=0)])
for n in range(12):
    rows = tf.random.normal([1, 1], mean=tf.ones([40, 1]) * n, stddev=0.0).numpy()
    print(model.predict(rows.reshape(-1, 1), verbose=0)[0])
