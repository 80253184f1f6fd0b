"""Holds the telling operations."""

from ..compat import tf


def spectrogram(path):
    sound, _ = tf.audio.decode_wav(tf.io.read_file(path))
    return tf.signal.stft(sound[:, 0] * tf.random.uniform([]), 256, 128)
