"""Run a SavedModel through its signature, or a frozen graph in a session."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import tensorflow as tf

from tensortune.graph.loaders.tensorflow import frozen_graph, plain_path, serving_tags
from tensortune.optimize.runtimes.worker import Feeds, Loaded, Run
from tensortune.optimize.types import Artifact

RUNTIME = f"TensorFlow {tf.__version__}"


def load(artifact: Artifact, threads: int | None) -> Loaded:
    if artifact.format == "graphdef":
        return _load_frozen(artifact, threads)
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

    return Loaded(RUNTIME, bind)


def _load_frozen(artifact: Artifact, threads: int | None) -> Loaded:
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(frozen_graph(artifact.path), name="")
    pools = dict.fromkeys(("intra_op_parallelism_threads", "inter_op_parallelism_threads"), threads)
    session = tf.compat.v1.Session(graph=graph, config=tf.compat.v1.ConfigProto(**pools))
    run = session.make_callable(list(artifact.fetches), list(artifact.tensors.values()))
    return Loaded(RUNTIME, lambda feeds: partial(run, *(feeds[name] for name in artifact.tensors)))
