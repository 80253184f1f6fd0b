"""Names that look element-wise can take an axis or a shape from the element."""

import tensorflow as tf


def pipelines(values):
    rows = lambda: tf.data.Dataset.from_tensor_slices(values)
    yield rows().map(lambda x: tf.clip_by_norm(x, 1.0)).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: tf.stack([x, x])).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: tf.concat([x, x], 0)).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: tf.pad(x, [[2, 2], [2, 2]])).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: tf.gather(x, [0, 1])).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: x @ x).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: tf.reduce_mean(x, axis=[0, -1])).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: tf.strings.reduce_join(x)).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: [x * 2, x][0][1]).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: x[None] * 2).batch(8)  # expect: TT201 dismissed
    yield rows().map(lambda x: x * 2 + sum(x)).batch(8)  # expect: TT201 dismissed
