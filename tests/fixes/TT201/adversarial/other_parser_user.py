import tensorflow as tf
FEATURES = {"label": tf.io.FixedLenFeature([], tf.int64, default_value=7)}
def parse(record):
    return tf.io.parse_single_example(record, FEATURES)["label"]
dataset = tf.data.Dataset.from_tensor_slices(["", "", "", ""]).map(parse).batch(2)
print(list(dataset))
try:
    print(parse(tf.constant(["", ""])))
except ValueError:
    print("one record at a time")
