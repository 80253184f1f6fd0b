import tensorflow as tf
def scale(batch):
    return batch * factor
for epoch in range(3):
    factor = epoch + 1
    for step in range(6):
        if epoch or step:
            print("old", compiled(tf.ones([1])))
        compiled = tf.function(scale)
        print(compiled(tf.ones([1])))
