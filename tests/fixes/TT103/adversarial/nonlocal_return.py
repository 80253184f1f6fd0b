"""A nested reader extends a nonlocal and returns early."""
import tensorflow as tf
def main():
    rows = tf.zeros([0])
    def read(limit):
        nonlocal rows
        for step in range(20):
            rows = tf.concat([rows, tf.fill([1], 0.5 * step)], 0)
            if step == limit:
                return True
        return False
    print(read(12), rows)
main()
