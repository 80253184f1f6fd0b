"""Each stage trains other layers, so the list of trainable variables in an old trace is stale."""

import tensorflow as tf


def fine_tune(batches):
    model = tf.keras.applications.ResNet50()
    for layer in reversed(model.layers):
        layer.trainable = True

        @tf.function
        def gradients(x):
            with tf.GradientTape() as tape:
                loss = model(x)
            return tape.gradient(loss, model.trainable_variables)

        for batch in batches:
            gradients(batch)
