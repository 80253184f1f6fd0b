"""Each shape needs a trace anyway."""
import tensorflow as tf
import time



def mm(a):
    return a @ a


for n in [64, 128, 256, 512, 1024]:
    f = tf.function(mm)  # expect: TT301 note
    f(tf.ones((n, n)))
