"""Each image is optimised in a variable of its own, however it is handed over."""

import tensorflow as tf


def stylise(content):
    image = tf.Variable(content)
    state = {"image": image}

    @tf.function  # expect: TT301 dismissed
    def captured():
        image.assign_sub(tf.sign(image))

    @tf.function  # expect: TT301 dismissed
    def in_dict():
        return tf.reduce_sum(state["image"])

    @tf.function  # expect: TT301 dismissed
    def by_default(target=image):
        target.assign_sub(tf.sign(target))

    return captured(), in_dict(), by_default()


for content in tf.data.Dataset.range(100):
    stylise(content)
