import tensorflow as tf

dropout = tf.keras.layers.Dropout(1e-9)


@tf.function
def forward(batch, step):
    return dropout(batch, training=step < 3)


for step in range(6):
    print(forward(tf.ones(2), step))
