"""The helper opens a graph and a session of its own on each call."""

import tensorflow.compat.v1 as tf


def load_graph(path):
    graph = tf.Graph()
    with graph.as_default():
        tf.import_graph_def(tf.GraphDef.FromString(path.read_bytes()))
    return graph


def score(path):
    with tf.Session(graph=load_graph(path)) as sess:
        return sess.run(tf.argmax(sess.graph.get_tensor_by_name("import/logits:0")))


def compare(paths):
    return [score(path) for path in paths]
