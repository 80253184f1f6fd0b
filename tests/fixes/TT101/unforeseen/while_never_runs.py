import tensorflow as tf

weights = tf.ones((2, 3))
queue = "".split()
while queue:
    print(queue.pop(), tf.matmul(weights, weights))
print(queue)
