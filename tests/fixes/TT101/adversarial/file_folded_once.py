import tensorflow.compat.v1 as tf

tf.disable_eager_execution()
text = tf.placeholder(tf.string, [])
write = tf.io.write_file("a.txt", text)
contents = tf.io.read_file("a.txt")
with tf.Session() as session:
    for step in range(6):
        session.run(write, {text: "x" * step})
        print(session.run(tf.strings.length(contents)))
