import tensorflow as tf
losses = {"a": tf.constant(1.0), "b": tf.constant(2.0)}
parts = losses.values()
def update():
    losses["a"] = losses["a"] + 1
for step in range(6):
    update()
    print(tf.add_n(parts))
