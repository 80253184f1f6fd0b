"""Run a SavedModel through its signature, as `tf.saved_model.load` gives it."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tensortune.graph.loaders.tensorflow import plain_path, serving_tags
from tensortune.optimize.runtimes.worker import Feeds, Loaded, Run
from tensortune.optimize.types import Artifact


def load(artifact: Artifact, threads: int | None) -> Loaded:
    tf.config.threading.set_intra_op_parallelism_threads(threads or 0)
    tf.config.threading.set_inter_op_parallelism_threads(threads or 0)
    with plain_path(artifact.path) as path:
        model = tf.saved_model.load(path, serving_tags(artifact.path))

    def bind(feeds: Feeds) -> Run:
        function = model.signatures[artifact.signature]
        tensors = {n: tf.constant(array, artifact.inputs[n].dtype) for n, array in feeds.items()}

        def run() -> Sequence[Any]:
            outputs = function(**tensors)
            return [outputs[name] for name in artifact.outputs]

        return run

    return Loaded(f"TensorFlow {tf.__version__}", bind)
