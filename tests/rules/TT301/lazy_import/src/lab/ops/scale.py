"""TensorFlow is imported inside the function."""


def halve(x):
    import tensorflow as tf

    @tf.function  # expect: TT301
    def inner(y):
        return y / 2

    return inner(tf.convert_to_tensor(x))
