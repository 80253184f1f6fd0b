import tensorflow as tf

examples = tf.data.Dataset.range(4).map(lambda n: {"words": tf.range(n), "label": n}).cache()
print(list(examples.map(lambda example: example["label"] * 2).batch(2)))
