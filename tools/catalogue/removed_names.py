"""Ops that old projects use and the current TensorFlow no longer holds."""

from collections.abc import Iterator

from catalogue.corrections import names

# Old spelling -> a current name of the same op.
RENAMED = {
    "audio_summary": "summary.audio",
    "batch_cholesky": "cholesky",
    "batch_matmul": "matmul",
    "batch_matrix_determinant": "matrix_determinant",
    "batch_matrix_diag": "matrix_diag",
    "batch_matrix_inverse": "matrix_inverse",
    "complex_abs": "abs",
    "concat_v2": "concat",
    "contrib.eager.Variable": "Variable",
    "contrib.eager.py_func": "py_function",
    "contrib.framework.sort": "sort",
    "contrib.rnn.static_bidirectional_rnn": "nn.static_bidirectional_rnn",
    "contrib.rnn.static_rnn": "nn.static_rnn",
    "histogram_summary": "summary.histogram",
    "image.per_image_whitening": "image.per_image_standardization",
    "image_summary": "summary.image",
    "inv": "reciprocal",
    "list_diff": "setdiff1d",
    "listdiff": "setdiff1d",
    "merge_all_summaries": "summary.merge_all",
    "merge_summary": "summary.merge",
    "mul": "multiply",
    "neg": "negative",
    "nn.bidirectional_rnn": "nn.static_bidirectional_rnn",
    "nn.rnn": "nn.static_rnn",
    "pack": "stack",
    "scalar_summary": "summary.scalar",
    "select": "where",
    "sub": "subtract",
    "unpack": "unstack",
}

# tf.layers moved to Keras, where only its legacy distribution keeps it.
_LAYERS = {
    "distinct": """batch_normalization conv1d conv2d conv2d_transpose conv3d conv3d_transpose dense
        separable_conv1d separable_conv2d""",
    "random": "dropout",
    "": """average_pooling1d average_pooling2d average_pooling3d flatten max_pooling1d
        max_pooling2d max_pooling3d""",
}

# Exported by both tf.contrib.layers and tf.contrib.slim.
_CONTRIB_LAYERS = {
    "distinct": """batch_norm bias_add conv2d conv2d_transpose conv3d conv3d_transpose convolution
        convolution2d convolution2d_transpose fully_connected layer_norm linear
        separable_conv2d separable_convolution2d""",
    "random": "dropout",
    "": "avg_pool2d avg_pool3d flatten max_pool2d max_pool3d one_hot_encoding softmax",
}

_OTHER_CONTRIB = {
    "distinct": """layers.embed_sequence layers.group_norm layers.instance_norm
        layers.optimize_loss lookup.HashTable lookup.index_table_from_file
        lookup.index_table_from_tensor lookup.index_to_string_table_from_file
        lookup.index_to_string_table_from_tensor""",
    "stateful": "slim.learning.create_train_op training.create_train_op",
    "several": "crf.crf_decode",
    "": "image.rotate image.transform image.translate seq2seq.sequence_loss seq2seq.tile_batch",
}


def removed_ops() -> Iterator[tuple[set[str], set[str]]]:
    """The aliases and flags of each op that has no current name."""
    tables = (
        (_LAYERS, ("layers.",)),
        (_CONTRIB_LAYERS, ("contrib.layers.", "contrib.slim.")),
        (_OTHER_CONTRIB, ("contrib.",)),
    )
    for table, prefixes in tables:
        for flag, text in table.items():
            for name in names(text):
                yield {prefix + name for prefix in prefixes}, set(flag.split())
