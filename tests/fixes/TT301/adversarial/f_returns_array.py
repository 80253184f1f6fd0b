"""TT301: a captured array is returned as it is and updated in place."""
import numpy as np
import tensorflow as tf
counts = np.zeros(3)
for step in range(6):
    counts[step % 3] += 1
    @tf.function
    def report(x):
        return {"out": x * 2, "counts": counts}
    print(report(tf.ones([1])))
