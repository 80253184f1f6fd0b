import time
import tensorflow.compat.v1 as tf
tf.disable_eager_execution()
text = tf.placeholder(tf.string, [])
write = tf.io.write_file("state.txt", text)
dataset = tf.data.Dataset.from_tensor_slices(["state.txt"] * 4).batch(1).map(lambda paths: tf.io.read_file(paths[0]), num_parallel_calls=1)
following = tf.data.make_one_shot_iterator(dataset).get_next()
with tf.Session() as session:
    for step in range(4):
        session.run(write, {text: str(step)})
        print(session.run(following))
        time.sleep(0.1)
