import time
import tensorflow.compat.v1 as tf
tf.disable_eager_execution()
text = tf.placeholder(tf.string, [])
write = tf.io.write_file("state.txt", text)
def load(path):
    return tf.io.read_file(path), tf.random.uniform([])
following = tf.data.make_one_shot_iterator(tf.data.Dataset.from_tensor_slices(["state.txt"] * 4).map(load)).get_next()
with tf.Session() as session:
    for step in range(4):
        session.run(write, {text: str(step)})
        print(session.run(following)[0])
        time.sleep(0.1)
