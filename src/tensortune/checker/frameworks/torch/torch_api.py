"""PyTorch's objects, and those of the libraries that hand out its models."""

from functools import cache

from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.stdlib import words

PACKAGES = words("torch torchvision torchaudio timm transformers sentence_transformers")
TRACERS = words("trace trace_module", "torch.jit.")
SCRIPT = "torch.jit.script"
COMPILE = "torch.compile"
UNTRACED_DECORATORS = words("script script_method script_if_tracing _script_if_tracing")
TRACING_TESTS = words("is_tracing is_scripting is_in_onnx_export _is_tracing _get_tracing_state")
FREEZERS = words("freeze optimize_for_inference")
"""Their result has a copy of the script's weights."""
SCRIPT_SAVERS = words("save save_to_buffer _save_for_lite_interpreter")
SIZED_MAKERS = words("zeros ones empty full rand randn randint arange eye")
"""Their positional arguments give the size of a new tensor."""
COMPILE_OPTIONS = words("fullgraph dynamic backend mode options disable")
FLOAT_FIXERS = words(
    "clamp clamp_ clamp_min clamp_max clip pow dropout full full_like tensor masked_fill lerp "
    "lerp_ addcmul addcmul_ addcdiv addcdiv_ hardtanh"
)
"""The backends below compile again for each float that these are given."""
ALPHA_FIXERS = words("add add_ sub sub_ _foreach_add_")
"""The same, for their `alpha=`."""
FLOAT_FIXING_BACKENDS = {
    "inductor": FLOAT_FIXERS,
    "aot_eager": FLOAT_FIXERS | words("leaky_relu"),
}
NUMBER_FIXERS = words("math.exp math.log")
WRAPPERS = words(
    "nn.DataParallel nn.parallel.DataParallel nn.parallel.DistributedDataParallel", "torch."
)
"""Their result runs the module or function that they are given."""
RETURN_THE_MODULE = words("to cuda cpu eval train float half double bfloat16 requires_grad_")
MODULE_BASES = tuple(
    words("nn.Module nn.Sequential jit.ScriptModule LightningModule modules.Module")
)
WEIGHTLESS_MODULES = (
    *words("Loss Softmax Sigmoid ReLU Tanh Flatten Dropout Identity Upsample Pool1d Pool2d"),
    *words("CosineSimilarity PairwiseDistance Unfold Pad2d Pool3d GELU SiLU Softplus"),
)

TENSOR_MAKERS = words("tensor as_tensor asarray", "torch.")
"""These take their dtype from the data, unless one is given."""
TYPED_TENSOR_MAKERS = frozenset(
    f"torch.{device}{dtype}Tensor"
    for device in ("", "cuda.")
    for dtype in ("", *words("Float Double Half Long Int Short Byte Char Bool"))
)
NOT_TENSORS = words(
    "load save device compile finfo iinfo seed numel no_grad inference_mode autocast"
)
TENSOR_METHOD_RESULTS = {
    "item": Kind.SCALAR,
    "tolist": Kind.LIST,
    "numpy": Kind.ARRAY,
    "size": Kind.OPAQUE,
    **dict.fromkeys(words("dim ndimension numel nelement"), Kind.INT),
}

SIZE_READS = words("shape size numel nelement")
DENSE_LAYERS = words("Linear Embedding", "torch.nn.")
STATIC_READS = words(
    "dim ndim ndimension dtype device is_cuda is_sparse is_quantized is_nested requires_grad "
    "layout is_contiguous is_floating_point is_complex is_tensor isinstance hasattr type callable "
    "keys"
)
"""What an example input has in common with all later ones."""
TAKE_TYPE = words("to type_as new_zeros new_ones new_empty new_full new_tensor")
TAKE_SHAPE = words("zeros_like ones_like empty_like full_like rand_like randn_like")
SPLITTERS = words("chunk split tensor_split max min sort topk")
"""They give a fixed number of tensors."""

NO_GRADIENTS = words("no_grad inference_mode")
PLAIN_CONTEXTS = words("autocast open tqdm trange profile record_function device")
"""Context managers that leave the recording of gradients as it is."""
PLAIN_CONTEXT_PACKAGES = words("builtins tqdm rich alive_progress mlflow wandb h5py tempfile")
GRADIENT_TAKERS = words("backward grad manual_backward scale_loss")
GRADIENT_SIGNS = GRADIENT_TAKERS | words("zero_grad requires_grad_ retain_grad register_hook")
TAKE_THE_LOSS = words("accelerator fabric autograd")
"""Their `backward` is given the loss."""
LOSS_FUNCTIONS = words(
    "cross_entropy binary_cross_entropy binary_cross_entropy_with_logits kl_div criterion crit mse"
)
REDUCTIONS = words("mean sum norm")
TO_ONE_NUMBER = REDUCTIONS | words("max min argmax argmin std var median prod")
"""Without an axis, they give a tensor that has none."""
SAME_NUMBERS = words("detach cpu to clone float double")
JOINERS = words("cat concat concatenate vstack hstack")
WITH_INDICES = words("max min topk sort median")
"""Their second result is a position."""
KEEP_GRAPH = (
    REDUCTIONS
    | JOINERS
    | WITH_INDICES
    | words(
        "cpu cuda to view reshape squeeze unsqueeze flatten permute transpose t T contiguous clone "
        "float double half exp log sqrt square abs pow mul div add sub neg sigmoid tanh relu "
        "softmax log_softmax clamp normalize matmul mm stack interpolate scale std var gather "
        "cosine_similarity adaptive_avg_pool2d avg_pool2d "
        "values loss logits last_hidden_state hidden_states pooler_output out"
    )
)
"""Functions, methods and fields whose result holds on to its argument's autograd graph."""
CUT_GRAPH = words(
    "item detach data numpy tolist argmax argmin argsort indices size shape dim ndim numel dtype "
    "device long int bool byte eq ne gt ge lt le isnan isinf isfinite equal any all nonzero "
    "multinomial zeros_like ones_like is_tensor tensor Tensor FloatTensor"
)
VIEWS = words("view view_as reshape squeeze unsqueeze flatten permute transpose t T to cpu cuda")
"""Their result may share its argument's storage."""
ASK_GRAPH = words("grad_fn requires_grad retain_grad register_hook is_leaf")
TAKE_LAYOUT = words("to view_as type_as expand_as reshape_as")
"""They take only the shape, dtype or device of their argument."""
INTEGER_DTYPES = words("long int int8 int16 int32 int64 uint8 bool")
GRAPHLESS_LIBRARIES = ("numpy.", "math.", "sklearn.", "scipy.", "matplotlib.")
ONLY_SHOW = words(
    "print format info debug warning write log add_scalar add_scalars add_image add_histogram "
    "set_postfix set_description save_image"
)

LOADERS = words("torch.utils.data.DataLoader torch.utils.data.dataloader.DataLoader")
WORKERS_POSITION = 5
DEFAULT_DEVICE_SETTERS = ("set_default_device", "set_default_tensor_type")
"""With these, a worker's tensors would be on a GPU, which a forked process cannot use."""
OPEN_HANDLES = words(
    "builtins.open gzip.open h5py.File lmdb.open sqlite3.connect tarfile.open zipfile.ZipFile "
    "cv2.VideoCapture"
)
"""Their results cannot be pickled, and forked workers would share one position in the file."""
DATASET_VIEWS = words("Subset random_split ConcatDataset")
FILE_DATASETS = words(
    "ImageFolder DatasetFolder ImageNet CocoDetection CocoCaptions VOCDetection VOCSegmentation "
    "CelebA LSUN Cityscapes Places365 Food101 Flowers102 OxfordIIITPet Caltech101 Caltech256"
)
"""Of torchvision's datasets, those that decode a file for each item."""
FILE_READERS = words(
    "PIL.Image.open cv2.imread cv2.imdecode cv2.VideoCapture imageio.imread imageio.v2.imread "
    "imageio.v3.imread skimage.io.imread scipy.misc.imread matplotlib.pyplot.imread "
    "matplotlib.image.imread tifffile.imread torchvision.io.read_image torchvision.io.decode_image "
    "torchvision.io.read_video torchvision.datasets.folder.default_loader torchaudio.load "
    "librosa.load librosa.core.load soundfile.read scipy.io.wavfile.read scipy.io.loadmat "
    "nibabel.load pydicom.dcmread h5py.File rasterio.open pandas.read_csv numpy.load numpy.loadtxt "
    "numpy.fromfile torch.load pickle.load builtins.open gzip.open pydicom.read_file "
    "pandas.read_parquet SimpleITK.ReadImage decord.VideoReader torchvision.io.decode_jpeg "
    "torchvision.io.decode_png torchvision.io.read_file"
)
READING_METHODS = words("read_text read_bytes")
PYTHON_FOLDS = ("sum", "abs", "max", "min", "reduce", "list", "tuple", "zip", "enumerate")
"""Python's functions whose result holds the graphs of their arguments."""
WEIGHT_FREEZERS = ("requires_grad_", "freeze")
"""Methods that turn off the gradients of weights."""
WALKS = ("parameters", "named_parameters", "children", "named_children", "modules")
"""A module's methods that go through its parts."""
HOOKLESS_BASES = ("nn.Module", "nn.Sequential", "builtins.object", "abc.ABC")
"""These call no method of a subclass but `forward`."""
MODULE_METHODS = ("eval", "train", "parameters", "zero_grad", "load_state_dict", "state_dict")
"""A call of one of these shows that its unknown receiver is a module."""
KERAS_PACKAGES = ("tensorflow", "keras", "tf_keras")


def is_module_base(name: str) -> bool:
    """Whether a base class's full name is that of `nn.Module` or its kin, and not Flax's."""
    return name.endswith(MODULE_BASES) and not name.startswith("flax")


def is_loss_name(name: str) -> bool:
    return name in LOSS_FUNCTIONS or "loss" in name.lower() or "criterion" in name


def is_pretrained(name: str) -> bool:
    """Whether it loads a model of `transformers`, not a tokenizer or a configuration."""
    cls, _, method = name.removeprefix("transformers.").rpartition(".")
    is_model = "Model" in cls or "For" in cls.replace("Former", "")
    return name.startswith("transformers.") and method == "from_pretrained" and is_model


@cache
def result_kind(name: str) -> Kind | None:
    """Return the kind of what a function or class makes, by its full name."""
    module, _, last = name.rpartition(".")
    if is_pretrained(name):
        return Kind.KERAS_LAYER if module.rpartition(".")[2].startswith("TF") else Kind.TORCH_MODULE
    if name in WRAPPERS:
        return None
    if name == "torch.nn.ModuleList":
        return Kind.LIST
    if name in LOADERS:
        return Kind.LOADER
    if name in (*TRACERS, SCRIPT, "torch.jit.load", "timm.create_model"):
        return Kind.TORCH_MODULE
    if module.startswith("torchvision.models") and "weights" not in name.lower():
        return Kind.TORCH_MODULE
    if module == "torch.nn":
        return Kind.TORCH_TENSOR if last == "Parameter" else Kind.TORCH_MODULE
    if name in TYPED_TENSOR_MAKERS or name == "torch.autograd.Variable":
        return Kind.TORCH_TENSOR
    is_op = module in ("torch", "torch.nn.functional") and last.islower()
    is_query = last in NOT_TENSORS or last.startswith(("is_", "get_", "set_"))
    return Kind.TORCH_TENSOR if is_op and not is_query else None
