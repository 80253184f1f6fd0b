"""Synthetic data: noisy pictures of seven-segment digits."""

import numpy as np

SIZE = 16
CLASSES = 10

SEGMENTS = {
    "a": np.s_[1:4, 3:13],
    "b": np.s_[1:9, 10:13],
    "c": np.s_[7:15, 10:13],
    "d": np.s_[12:15, 3:13],
    "e": np.s_[7:15, 3:6],
    "f": np.s_[1:9, 3:6],
    "g": np.s_[7:9, 3:13],
}
LIT = ["abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"]


def draw(digit):
    image = np.zeros((SIZE, SIZE, 1))
    for segment in LIT[digit]:
        image[SEGMENTS[segment]] = 200
    return image


def make_digits(count, seed):
    """Return `count` 8-bit images and their labels."""
    generator = np.random.default_rng(seed)
    labels = generator.integers(CLASSES, size=count)
    clean = np.stack([draw(label) for label in labels])
    noisy = clean + generator.normal(scale=60, size=clean.shape)
    return noisy.clip(0, 255).astype(np.uint8), labels
