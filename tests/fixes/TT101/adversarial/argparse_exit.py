"""parse_args exits before the op is reached."""
import tensorflow as tf
import argparse
p = argparse.ArgumentParser(prog='p')
w = tf.ones([2, 3])
for step in range(6):
    p.parse_args(['-h'])
    print(tf.matmul(w, w))
