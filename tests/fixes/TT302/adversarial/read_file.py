import tensorflow as tf
@tf.function
def load(step):
    return tf.io.read_file("state.txt")
for step in range(6):
    tf.io.write_file("state.txt", str(step))
    print(load(step))
