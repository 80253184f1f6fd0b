"""Joins them."""

from pipeline import build, compat
from pipeline.audio.features import spectrogram

clips = build.prepare(compat.tf.data.Dataset.list_files("*.wav"), spectrogram)
