import tensorflow as tf
weights = tf.constant([1.0, 2.0])
for step in range(6):
    try:
        print(best)
    except NameError:
        print("first pass")
    best = tf.square(weights)
    print(best * step)
