import keras
import tensorflow as tf
head = keras.layers.Dense(1, kernel_initializer="ones")
def forward(batch, with_head):
    return head(batch) if with_head else batch
for step in range(6):
    print(tf.function(forward)(tf.ones([1, 2]), step > 2))
