"""TT302: a method returns the recurrent state that Python stores back."""
import tensorflow as tf
state = [tf.zeros([1])]
@tf.function
def forward(x, rate):
    return x * rate, state
for step in range(6):
    out, before = forward(tf.constant([1.0]), step / 10)
    state[0] = out
    print(before)
