"""What inspecting and probing the current TensorFlow misses or gets wrong.

Any one alias stands for its whole function.
"""


def names(text: str, prefix: str = "") -> tuple[str, ...]:
    return tuple(prefix + name for name in text.split())


# These look like ops, but return Python values or add nodes only on first use.
NOT_OPS = names("""
    assert_proper_iterable assert_same_float_dtype assert_scalar broadcast_static_shape
    ragged.constant_value random.get_global_generator random.set_global_generator
    signal.inverse_stft_window_fn
""")

# Ops that the probe cannot call, or calls with arguments that make them do nothing.
PURE = names("""
    cast conj convert_to_tensor_or_indexed_slices convert_to_tensor_or_sparse_tensor
    distributions.kl_divergence losses.get_total_loss real reverse_sequence sparse.mask
    sparse.matmul sparse.merge sparse.retain sparse.sampled_addmm sparse.segment_mean
    sparse.segment_sqrt_n sparse.slice sparse.to_indicator stack to_float
    train.cosine_decay train.cosine_decay_restarts train.exponential_decay
    train.inverse_time_decay train.linear_cosine_decay train.natural_exp_decay
    train.piecewise_constant train.polynomial_decay
""")

_INPUT_BATCHERS = names("batch batch_join maybe_batch maybe_batch_join", "train.")
_SHUFFLING_BATCHERS = names(
    "shuffle_batch shuffle_batch_join maybe_shuffle_batch maybe_shuffle_batch_join", "train."
)
_INPUT_PRODUCERS = names(
    "input_producer range_input_producer slice_input_producer string_input_producer", "train."
)
_RECURRENT_NETWORKS = names(
    """bidirectional_dynamic_rnn dynamic_rnn raw_rnn static_bidirectional_rnn static_rnn
    static_state_saving_rnn""",
    "nn.",
)
_UNPROBED_METRICS = names(
    """false_negatives_at_thresholds false_positives_at_thresholds mean_cosine_distance
    precision_at_thresholds recall_at_thresholds sensitivity_at_specificity
    specificity_at_sensitivity true_negatives_at_thresholds true_positives_at_thresholds""",
    "metrics.",
)
_PYTHON_CALLBACKS = names("numpy_function py_func py_function")

_STATEFUL = names("""
    Assert add_check_numerics_ops assert_variables_initialized assign assign_add assign_sub
    batch_scatter_update count_up_to delete_session_tensor get_session_tensor
    global_variables_initializer initialize_all_tables initialize_all_variables
    initialize_local_variables initialize_variables is_variable_initialized
    local_variables_initializer report_uninitialized_variables scatter_add scatter_div scatter_max
    scatter_min scatter_mul scatter_nd_add scatter_nd_sub scatter_nd_update scatter_sub
    scatter_update tables_initializer variables_initializer verify_tensor_all_finite
    summary.audio summary.flush summary.histogram summary.image summary.merge summary.merge_all
    summary.scalar summary.tensor_summary summary.text summary.write
""")

_RANDOM = names("""
    RandomShuffleQueue image.random_jpeg_quality image.sample_distorted_bounding_box nn.dropout
    nn.experimental.general_dropout nn.fractional_avg_pool nn.fractional_max_pool nn.nce_loss
    nn.sampled_softmax_loss train.noisy_linear_cosine_decay
""")

_DISTINCT = names("""
    ConditionalAccumulator FIFOQueue FixedLengthRecordReader IdentityReader PaddingFIFOQueue
    PriorityQueue RandomShuffleQueue SparseConditionalAccumulator TFRecordReader TensorArray
    TextLineReader Variable WholeFileReader create_partitioned_variables get_local_variable
    get_variable import_graph_def io.match_filenames_once lookup.StaticHashTable
    lookup.StaticVocabularyTable lookup.experimental.DenseHashTable
    lookup.experimental.MutableHashTable placeholder placeholder_with_default ragged.placeholder
    sparse.placeholder summary.create_file_writer train.Saver train.create_global_step
    train.import_meta_graph train.limit_epochs
""")

_CONSTANT = names("""
    constant convert_to_tensor convert_to_tensor_or_indexed_slices
    convert_to_tensor_or_sparse_tensor eye fill linspace ones ragged.constant ragged.range range
    signal.hamming_window signal.hann_window signal.kaiser_bessel_derived_window
    signal.kaiser_window signal.vorbis_window sparse.eye zeros
""")

# Includes those whose result takes the structure of an argument, such as cond and map_fn.
_SEVERAL = names("""
    case clip_by_global_norm cond create_partitioned_variables decode_csv delete_session_tensor
    foldl foldr get_session_tensor hessians image.combined_non_max_suppression
    image.generate_bounding_box_proposals image.non_max_suppression_padded
    image.non_max_suppression_with_scores image.sample_distorted_bounding_box
    image.stateless_sample_distorted_bounding_box import_graph_def io.parse_sequence_example
    linalg.experimental.conjugate_gradient map_fn meshgrid nn.collapse_repeated
    nn.compute_accidental_hits nn.ctc_beam_search_decoder nn.ctc_greedy_decoder
    nn.fractional_avg_pool nn.fractional_max_pool nn.fused_batch_norm nn.moments
    nn.sufficient_statistics nn.weighted_moments parse_example parse_single_example
    parse_single_sequence_example quantize quantize_v2 scan sparse.fill_empty_rows sparse.split
    strings.unicode_decode_with_offsets strings.unicode_split_with_offsets switch_case
    train.slice_input_producer vectorized_map while_loop
""")

# Naming a function here also makes it an op.
EXTRA_FLAGS: dict[str, tuple[str, ...]] = {
    "stateful": _STATEFUL + _PYTHON_CALLBACKS,
    "random": _RANDOM + _SHUFFLING_BATCHERS + _INPUT_PRODUCERS,
    "distinct": _DISTINCT
    + _INPUT_BATCHERS
    + _SHUFFLING_BATCHERS
    + _INPUT_PRODUCERS
    + _RECURRENT_NETWORKS
    + _UNPROBED_METRICS,
    "constant": _CONSTANT,
    "several": _SEVERAL
    + _INPUT_BATCHERS
    + _SHUFFLING_BATCHERS
    + _RECURRENT_NETWORKS
    + _UNPROBED_METRICS
    + _PYTHON_CALLBACKS,
}
