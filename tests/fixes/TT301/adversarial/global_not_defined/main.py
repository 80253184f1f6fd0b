import tensorflow as tf
import steps
def run(count):
    for step in range(count):
        print(tf.function(steps.train_step)(tf.fill([2], step)))
    print("done")
run(6 * steps.TRAIN)
