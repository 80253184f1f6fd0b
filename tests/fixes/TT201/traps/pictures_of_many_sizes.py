import tensorflow as tf


def decode(data):
    return tf.io.decode_png(data, channels=1)


def prepare(image):
    return tf.image.resize(image, (2, 2)) / 255


files = [tf.io.encode_png(tf.ones([side, side, 1], tf.uint8)) for side in range(2, 6)]
images = tf.data.Dataset.from_tensor_slices(files).map(decode).cache()
print(list(images.map(prepare).batch(2)))
