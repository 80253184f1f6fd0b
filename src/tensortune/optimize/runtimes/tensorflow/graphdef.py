"""Run a frozen graph in a session."""

from functools import partial

import tensorflow as tf

from tensortune.graph.loaders.tensorflow import frozen_graph
from tensortune.optimize.runtimes.worker import Loaded
from tensortune.optimize.types import Artifact

v1 = tf.compat.v1


def load(artifact: Artifact, threads: int | None) -> Loaded:
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(frozen_graph(artifact.path), name="")
    pools = dict.fromkeys(("intra_op_parallelism_threads", "inter_op_parallelism_threads"), threads)
    session = v1.Session(graph=graph, config=v1.ConfigProto(**pools))
    run = session.make_callable(list(artifact.fetches), list(artifact.tensors.values()))
    return Loaded(
        f"TensorFlow {tf.__version__}",
        lambda feeds: partial(run, *(feeds[name] for name in artifact.tensors)),
    )
