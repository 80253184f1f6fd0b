import tensorflow as tf
import settings
if settings.EARLY:
    import override
for step in range(6):
    print(tf.square(settings.weights) * step)
    import override
