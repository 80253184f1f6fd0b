"""The optimizer's counter is a variable that each training step moves."""
import tensorflow as tf


def train(optimizer, train_step, schedule):
    step = optimizer.iterations
    for _ in range(1000):
        train_step()
        print(schedule(tf.cast(step, tf.float32)))
