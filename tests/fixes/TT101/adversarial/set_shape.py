import tensorflow.compat.v1 as tf
tf.disable_eager_execution()
inputs = tf.placeholder(tf.float32, [None])
with tf.Session() as session:
    for step in range(6):
        inputs.set_shape([2])
        squares = tf.square(inputs)
        print(squares.shape, session.run(squares, {inputs: [step, 3]}))
