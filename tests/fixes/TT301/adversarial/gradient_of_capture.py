"""The kept trace does not know that its argument is the captured variable."""
import tensorflow as tf

a, b = tf.Variable(1.0), tf.Variable(2.0)
for step in range(6):
    @tf.function
    def slope(w):
        with tf.GradientTape() as tape:
            y = w * w + a
        return tape.gradient(y, a)
    if step < 3:
        print(slope(b))
    else:
        print(slope(a))
