import tensorflow as tf
def scale(batch):
    return batch * 2
for step in range(int("0")):
    compiled = tf.function(scale)
    print(compiled(tf.fill([2], step)))
try:
    compiled
    print("trained")
except NameError:
    print("not trained")
