"""TT202: a `map` without `num_parallel_calls`, against one with `AUTOTUNE`.

The gain is at most the number of idle cores.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import tensorflow as tf
from comparison import Comparison, Outcome, main

BATCH_SIZE = 16
CROP = (128, 128, 3)

# Each transform returns an image, and beside it a value that both forms must agree on.
Transform = Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]]


def make_jpegs(count: int, size: int) -> tf.data.Dataset:
    generator = np.random.default_rng(0)
    images = (generator.integers(256, size=(size, size, 3), dtype=np.uint8) for _ in range(count))
    return tf.data.Dataset.from_tensor_slices([tf.io.encode_jpeg(image) for image in images])


def decode_and_augment(jpeg: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    decoded = tf.io.decode_jpeg(jpeg, channels=3)
    image = tf.image.random_flip_left_right(tf.image.random_crop(decoded, CROP))
    # Parallel calls reorder the random draws, so only the decoded pixels are comparable.
    return tf.image.random_brightness(image, max_delta=0.2), decoded[0]


def decode_and_resize(jpeg: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    image = tf.image.resize(tf.io.decode_jpeg(jpeg, channels=3), CROP[:2])
    return image, image[0]


def read_all(dataset: tf.data.Dataset) -> Outcome:
    return Outcome(np.concatenate([top_rows for _, top_rows in dataset.batch(BATCH_SIZE)]))


def compare(
    name: str, jpegs: tf.data.Dataset, transform: Transform, target_ratio: float | None
) -> Comparison:
    return Comparison(
        name,
        slow=partial(read_all, jpegs.map(transform)),
        repaired=partial(read_all, jpegs.map(transform, num_parallel_calls=tf.data.AUTOTUNE)),
        target_ratio=target_ratio,
    )


def comparisons(quick: bool) -> Iterator[Comparison]:
    jpegs = make_jpegs(8, size=160) if quick else make_jpegs(64, size=384).repeat(8)
    yield compare("decode, random augmentation", jpegs, decode_and_augment, target_ratio=1.2)
    # No target: since 2.5, TensorFlow parallelises a stateless map by itself.
    yield compare("stateless (no gain expected)", jpegs, decode_and_resize, target_ratio=None)


if __name__ == "__main__":
    main(comparisons)
