import tensorflow as tf
def load():
    return tf.io.read_file("state.txt")
for step in range(6):
    tf.io.write_file("state.txt", str(step))
    print(tf.function(load)())
