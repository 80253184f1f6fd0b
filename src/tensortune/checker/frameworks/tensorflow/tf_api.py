"""TensorFlow's and Keras's objects, by short name. The catalogue covers the ops."""

from functools import cache

from tensortune.checker.frameworks.tensorflow.catalogue import find_op, short_name
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.stdlib import words

PACKAGES = words("tensorflow tensorflow_datasets tensorflow_io tensorflow_hub keras tf_keras")
COMPILERS = words(
    "function contrib.eager.defun contrib.eager.function python.eager.def_function.function "
    "python.eager.function.defun"
)
COMPILER_WORDS = ("function", "defun")
SESSION_OPENERS = words(
    "Session InteractiveSession train.MonitoredSession train.MonitoredTrainingSession "
    "train.SingularMonitoredSession python.client.session.Session"
)
SESSION_GETTERS = words(
    "get_default_session keras.backend.get_session keras.backend.tensorflow_backend.get_session"
)
GETTERS = SESSION_GETTERS | words("get_default_graph")
GRAPH_RESETS = words("reset_default_graph clear_session")
GRAPH_MODE_WORDS = words(
    "placeholder Session InteractiveSession get_variable variable_scope disable_eager_execution "
    "disable_v2_behavior global_variables_initializer initialize_all_variables Saver v1"
)
VARIABLE_MAKERS = words("Variable get_variable keras.Variable keras.backend.variable")
MODEL_MAKERS = words("Module saved_model.load keras.Model keras.Sequential")
STAGE_MAKERS = VARIABLE_MAKERS | words("placeholder placeholder_with_default sparse_placeholder")
"""An iteration that calls one of these builds a new part of the model."""
VARIABLE_COLLECTIONS = words(
    "global_variables trainable_variables local_variables all_variables model_variables "
    "get_collection"
)
DATASET_FUNCTIONS = words(
    "make_csv_dataset make_batched_features_dataset sample_from_datasets choose_from_datasets "
    "Counter load"
)
DATASET_STATICS = words(
    "from_tensor_slices from_tensors from_generator range zip list_files counter random load "
    "sample_from_datasets choose_from_datasets from_sparse_tensor_slices"
)
BATCHING_STEPS = words("batch padded_batch ragged_batch bucket_by_sequence_length")
DATASET_STEPS = BATCHING_STEPS | words(
    "map interleave flat_map filter shuffle repeat take skip shard prefetch cache apply unbatch "
    "window enumerate concatenate with_options scan take_while unique snapshot group_by_window "
    "ignore_errors rebatch rejection_resample sparse_batch"
)
PASSABLE_STEPS = words("shuffle repeat take skip shard prefetch")
"""A map gives the same elements on either side of these."""
KEEP_COUNT = words("map shuffle prefetch cache batch with_options enumerate")
"""Steps that give no more elements than they take."""
DATASET_QUERIES = words(
    "element_spec cardinality output_shapes output_types output_classes options"
)
ITERATOR_MAKERS = words("make_one_shot_iterator make_initializable_iterator")
ASSIGNMENTS = words(
    "assign assign_add assign_sub scatter_add scatter_sub scatter_update scatter_nd_update "
    "scatter_nd_add scatter_nd_sub"
)
TENSOR_METHODS = words("set_shape shape dtype")
TRAINING_METHODS = words("apply_gradients minimize fit train_on_batch set_weights load_weights")
REPLICA_RUNS = words("run experimental_run_v2")
MAPPING_LOOPS = words("map_fn")
GRAPH_CALLBACK_TAKERS = words("while_loop cond case switch_case map_fn scan foldl vectorized_map")
TRACED_METHODS = words("call train_step test_step predict_step")
"""Keras usually calls these under a `tf.function`."""
OWNER_BASES = words("Module Model Layer Sequential Optimizer Metric Network")
METHODS = words(
    "call build fit predict evaluate compile summary apply assign assign_add assign_sub restore "
    "minimize gradient watch apply_gradients compute_gradients update_state reset_state "
    "reset_states get_config get_weights set_weights load_weights save_weights add_weight add_loss "
    "get_layer train_on_batch predict_on_batch train_step test_step numpy map batch shuffle repeat "
    "take skip filter cache prefetch reduce interleave get_next lookup initialize scope scalar "
    "stack unstack gather sample log_prob prob entropy enqueue dequeue"
)

WEIGHTS = words("weights variables trainable_weights trainable_variables")
"""The attributes that list a layer's variables."""
METHOD_RESULTS: dict[Kind, dict[str, Kind]] = {
    Kind.DATASET: {
        **dict.fromkeys(DATASET_STEPS, Kind.DATASET),
        **dict.fromkeys(ITERATOR_MAKERS, Kind.DATA_ITERATOR),
    },
    Kind.SPLITS: dict.fromkeys(DATASET_STEPS, Kind.DATASET),
    Kind.TENSORS: {"numpy": Kind.ARRAY},
    Kind.DATA_ITERATOR: {"get_next": Kind.TENSORS, "make_initializer": Kind.TENSOR},
    Kind.TENSOR: {"numpy": Kind.ARRAY, "eval": Kind.ARRAY, "get_shape": Kind.SHAPE},
    Kind.VARIABLE: {
        **dict.fromkeys(ASSIGNMENTS | words("read_value value initialized_value"), Kind.TENSOR),
        "numpy": Kind.ARRAY,
        "eval": Kind.ARRAY,
        "get_shape": Kind.SHAPE,
    },
    Kind.OPTIMIZER: {"minimize": Kind.TENSOR, "apply_gradients": Kind.TENSOR},
    Kind.GRAPH: {
        "as_default": Kind.GRAPH,
        **dict.fromkeys(words("get_tensor_by_name get_operation_by_name"), Kind.TENSOR),
    },
    Kind.TABLE: {"lookup": Kind.TENSOR},
}
NODE_METHODS: dict[Kind, frozenset[str]] = {
    Kind.VARIABLE: ASSIGNMENTS | words("read_value initialized_value"),
    Kind.DATA_ITERATOR: words("get_next make_initializer"),
    Kind.DATASET: ITERATOR_MAKERS,
    Kind.OPTIMIZER: words("minimize apply_gradients compute_gradients"),
    Kind.TABLE: words("lookup"),
}
"""Methods that add graph nodes."""
ATTRIBUTE_RESULTS: dict[Kind, dict[str, Kind]] = {
    Kind.TENSOR: {"shape": Kind.SHAPE},
    Kind.VARIABLE: {"shape": Kind.SHAPE, "initializer": Kind.TENSOR},
    Kind.SESSION: {"graph": Kind.GRAPH},
    Kind.KERAS_LAYER: dict.fromkeys(WEIGHTS, Kind.VARIABLES),
}
ELEMENTS = {
    Kind.TENSOR: Kind.TENSOR,
    Kind.TENSORS: Kind.TENSORS,
    Kind.VARIABLE: Kind.TENSOR,
    Kind.VARIABLES: Kind.VARIABLE,
    Kind.DATASET: Kind.TENSORS,
    Kind.DATA_ITERATOR: Kind.TENSORS,
    Kind.SPLITS: Kind.SPLITS,
}
"""What iterating or indexing gives."""

_RESULTS = {
    **dict.fromkeys(SESSION_OPENERS | SESSION_GETTERS, Kind.SESSION),
    **dict.fromkeys(VARIABLE_MAKERS, Kind.VARIABLE),
    **dict.fromkeys(words("get_or_create_global_step get_global_step", "train."), Kind.VARIABLE),
    **dict.fromkeys(VARIABLE_COLLECTIONS, Kind.VARIABLES),
    **dict.fromkeys(words("Graph get_default_graph"), Kind.GRAPH),
    **dict.fromkeys(MODEL_MAKERS, Kind.KERAS_LAYER),
    "data.Iterator": Kind.DATA_ITERATOR,
    "distribute.get_strategy": Kind.STRATEGY,
    "keras.utils.split_dataset": Kind.SPLITS,
    **dict.fromkeys(words("io.gfile.glob io.gfile.listdir gfile.Glob"), Kind.LIST),
    "keras.Input": Kind.TENSOR,
    "Tensor": Kind.TENSOR,
    "TensorShape": Kind.SHAPE,
}
GENERATOR_DRAWS = ("normal", "uniform", "truncated_normal", "binomial", "make_seeds")
"""The methods of `tf.random.Generator` that draw."""
NOT_DRAWS = ("seed", "SeedGenerator", "default_rng", "RandomState", "Random")
"""In a `random` module, these seed or make a generator."""
RANDOM_LAYERS = ("Random", "RandAugment", "AugMix", "CutMix", "MixUp")
"""How the names of Keras's augmentation layers start."""
BUILDER_WORDS = ("Model", "Sequential")
KERAS_METHODS = words("load_weights save_weights train_on_batch predict_on_batch get_layer")
"""No other library's models have these."""
OTHER_PREDICTORS = words("sklearn xgboost lightgbm catboost statsmodels ultralytics torch tflearn")
MANUAL_UPDATES = words("assign assign_sub assign_add apply")
"""These update weights only if they are given gradients."""
OPTIMIZER_UPDATES = words("apply_gradients minimize")
UPDATES = MANUAL_UPDATES | OPTIMIZER_UPDATES
GRAPH_METHODS = UPDATES | words(
    "gradient watch update_state stop_recording items values keys get_scaled_loss "
    "get_unscaled_gradients scale_loss as_list"
)
"""Methods that work the same under `tf.function`, whatever their receiver."""
GRAPH_BUILTINS = words(
    "zip len range enumerate list tuple isinstance super dict sum abs reversed", "builtins."
)
"""Built-ins that work the same under `tf.function`."""
PREDICATES = words("is_nan is_inf reduce_any")
SHAPE_TAKERS = (".ones", ".zeros", ".fill", "tensorflow.random.normal", "tensorflow.random.uniform")
"""How the names end of functions whose first argument is the result's shape."""
BINDING_BLOCKS = ("GradientTape", "control_dependencies", "as_default")
"""An op that leaves such a `with` block changes its meaning."""
STEP_COUNTERS = ("iterations", "global_step")
"""The attributes that count training steps."""
BATCH_ITERATORS = words("flow flow_from_dataframe flow_from_directory TimeseriesGenerator")
"""These give batches, and only `predict` goes through them."""
RELAXING_OPTIONS = ("reduce_retracing", "experimental_relax_shapes")
"""With these, `tf.function` traces for unknown sizes after the second shape."""
OUTSIDE_THE_GRAPH = ("py_function", "numpy_function", "py_func", "init_scope")
"""What these are given or enclose runs eagerly, even while tracing."""
CONVERTED_BUILTINS = words("print range int float abs min max", "builtins.")
"""AutoGraph has graph forms of these."""
KEEP_ROWS = words(
    "array asarray float32 constant convert_to_tensor cast preprocess_input pad_sequences "
    "texts_to_sequences transform to_categorical stack DataFrame"
)
"""Functions, also of NumPy and its kin, whose result has their first argument's rows."""
SHAPED_MAKERS = words("zeros ones empty full ndarray")
DEFAULT_BATCH_SIZE = 32
SESSION_READERS = ITERATOR_MAKERS | words("make_initializer")
SERIAL_STATE = ("lookup", "print", "assign", "scatter", "variable", "summary", "table", "queue")
"""Words in the names of the stateful ops that keep a map serial. Files and assertions do not."""
IMAGE_LAYERS = ("Resizing", "CenterCrop")
LOOKUP_LAYERS = ("StringLookup", "IntegerLookup", "TextVectorization")
KEEP_ELEMENTS = words("shuffle repeat take skip shard prefetch cache filter with_options")
"""Steps that hand on elements as they are."""
SCALAR_MAKERS = words(
    "constant cast convert_to_tensor to_float float32 float64 int32 int64 sqrt log"
)
"""Given a scalar, these give one. So do NumPy's functions of the same names."""
IMAGE_FOLDER = ".image_dataset_from_directory"
SLICES = ".from_tensor_slices"


@cache
def api_name(qualified: str) -> str | None:
    """Return the name below `tensorflow`, with every spelling of Keras as `keras`."""
    package, dot, rest = qualified.partition(".")
    if package in ("keras", "tf_keras"):
        return f"keras{dot}{rest}"
    name = short_name(qualified)
    if name and name.startswith(("python.keras", "contrib.keras", "contrib.data")):
        return name.partition(".")[2]
    return name


def is_owner_base(name: str) -> bool:
    """Whether a base class is named like one whose objects own variables."""
    return name.rpartition(".")[2] in OWNER_BASES


@cache
def result_kind(qualified: str) -> Kind | None:
    """Return the kind of what a framework's function or class makes."""
    if qualified in ("tensorflow_hub.KerasLayer", "tensorflow_hub.load"):
        return Kind.KERAS_LAYER
    if qualified == "tensorflow_datasets.load":
        return Kind.SPLITS
    name = api_name(qualified)
    if name is None:
        return None
    if name in _RESULTS:
        return _RESULTS[name]
    first, last = name.partition(".")[0], name.rpartition(".")[2]
    if first == "data" or name.startswith("python.data"):
        return _data_kind(name, last)
    if last.endswith(("_dataset_from_directory", "_dataset_from_array")):
        return Kind.DATASET
    if first == "distribute" and last.endswith("Strategy"):
        return Kind.STRATEGY
    if last.endswith(("HashTable", "VocabularyTable")) or "_table_from_" in last:
        return Kind.TABLE
    if last[:1].isupper():
        if last.endswith("Optimizer") or ("optimizers" in name and "schedules" not in name):
            return Kind.OPTIMIZER
        if any(f"{part}." in name for part in ("layers", "models", "applications", "metrics")):
            return Kind.KERAS_LAYER
        return None
    if name.startswith("keras.models.") or name == "keras.saving.load_model":
        return Kind.KERAS_LAYER
    if name.startswith("keras.datasets.") and last == "load_data":
        return Kind.ARRAY  # Tuples of them, which give arrays however they are unpacked.
    if op := find_op(qualified):
        return Kind.TENSORS if op.several else Kind.TENSOR
    return None


def _data_kind(name: str, last: str) -> Kind | None:
    if last in ITERATOR_MAKERS or name.startswith("data.Iterator.from_"):
        return Kind.DATA_ITERATOR
    if last.endswith("Dataset") or last in DATASET_FUNCTIONS:
        return Kind.DATASET
    return Kind.DATASET if "Dataset." in name and last in DATASET_STATICS else None


def builds_keras_model(name: str) -> bool:
    """Whether a full name is Keras's `Model` or `Sequential`, under any spelling."""
    short = api_name(name) or ""
    return short.startswith("keras.") and short.rpartition(".")[2] in BUILDER_WORDS
