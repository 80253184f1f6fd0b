"""Which names of which libraries a program may use without ending every proof."""

import builtins
import re
from fnmatch import translate

from tensortune.checker.frameworks.tensorflow.catalogue import find_op
from tensortune.checker.proofs.libraries.registry import FUNCTIONS, SWITCHES, plain_name
from tensortune.checker.proofs.values import ANYTHING, FLOAT, NONE, STR, Library, Value, literal
from tensortune.checker.semantic.stdlib import words

MODELLED_PACKAGES = words(
    """builtins argparse functools logging math os pprint random sys time warnings tqdm
    numpy tensorflow keras tf_keras torch"""
)
"""Each of their members is modelled, or inert, or ends every proof."""
INERT_PACKAGES = words(
    """__future__ abc array base64 bisect collections contextlib copy csv dataclasses datetime
    decimal enum fractions glob gzip hashlib heapq io itertools json numbers operator pathlib queue
    re shutil statistics struct subprocess tarfile tempfile textwrap threading typing urllib uuid
    zipfile
    absl cv2 h5py imageio matplotlib nltk PIL requests scipy six skimage sklearn
    tensorflow_datasets torchvision"""
)
"""They set no mode of a framework, and reach the program's objects only through arguments."""
IGNORE_READ_ONLY = words("torch torchvision")
"""They write even to a read-only array, and so to the tensor of TensorFlow's that it shows."""
REFLECTING_BUILTINS = words(
    "breakpoint compile dir eval exec getattr globals help locals setattr super type vars"
)
INERT_MEMBERS = re.compile(
    "|".join(
        map(
            translate,
            """
            argparse.* functools.* logging.* math.* os.* pprint.* random.* time.* tqdm.*
            sys.argv sys.exit sys.stdout* sys.stderr* sys.version* sys.platform sys.maxsize
            warnings.warn
            numpy.[a-r]* numpy.s[!e]* numpy.searchsorted numpy.select numpy.[t-z]*
            tensorflow.data.[A-Z]* tensorflow.io.* tensorflow.image.* tensorflow.lookup.*
            tensorflow.train.* tensorflow.nest.* tensorflow.ragged.* tensorflow.sparse.*
            tensorflow.Module tensorflow.Tensor[AS]* tensorflow.RaggedTensor*
            tensorflow.SparseTensor*
            tensorflow.config.list_physical_devices tensorflow.test.is_gpu_available
            tensorflow.errors.* tensorflow.saved_model.*
            keras.layers.* keras.models.* keras.optimizers.* keras.losses.* keras.metrics.*
            keras.callbacks.* keras.datasets.* keras.initializers.* keras.regularizers.*
            keras.activations.* keras.applications.* keras.preprocessing.* keras.ops.*
            keras.Layer keras.utils.to_categorical keras.utils.get_file keras.utils.*_from_directory
            torch.nn.[A-Z]* torch.nn.functional.* torch.nn.init.* torch.nn.utils.*
            torch.optim.[A-Z]*
            torch.optim.lr_scheduler.* torch.utils.data.*
            torch.save torch.cuda.synchronize torch.cuda.empty_cache
            torch.cuda.manual_seed* torch.set_num_threads torch.empty* torch.is[a-z]* torch.allclose
            """.split(),
        )
    )
)
"""As those packages. NumPy's gaps are for `seterr` and its like, which turn warnings to errors."""
TENSOR_CLASS = re.compile(r"^torch\..*(?<![a-z])(Tensor|Parameter|Buffer|Uninitialized\w+)$")
"""A subclass of one may override any method of a tensor."""
HARMLESS_SETTINGS = words("benchmark deterministic", "torch.backends.cudnn.")
DTYPES = words(
    """bool bfloat16 float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64
    string"""
)
DTYPE_ALIASES = {"half": "float16", "double": "float64", "float": "float32", "long": "int64"}
CONSTANTS: dict[str, Value] = {
    **dict.fromkeys(words("numpy.newaxis tensorflow.newaxis"), NONE),
    **dict.fromkeys(words("pi e inf nan", "numpy.") | words("pi e inf nan", "math."), FLOAT),
    **dict.fromkeys(words("data.AUTOTUNE data.experimental.AUTOTUNE", "tensorflow."), literal(-1)),
    **dict.fromkeys(words("tensorflow.__version__ torch.__version__ os.sep"), STR),
}
SYNONYMS = {
    "tf_keras": "keras",
    "tensorflow.keras": "keras",
    "keras.models.Sequential": "keras.Sequential",
    "keras.models.Model": "keras.Model",
    "keras.layers.Input": "keras.Input",
    "tqdm.auto": "tqdm",
    "tqdm.notebook": "tqdm",
}
PLAIN_DUNDERS = words("__init__ __call__ __name__ __main__ __file__ __doc__ __version__ __all__")
FRAME_ATTRIBUTES = words("f_back f_globals f_locals gi_frame cr_frame ag_frame tb_frame")
GATEWAYS = words(
    """sys _sys builtins gc importlib inspect ctypes torch tensorflow tf _tf attrgetter methodcaller
    get_type_hints bmat r_ c_ obj dictConfig fileConfig captureWarnings register_hook
    _numpy from_dlpack"""
)
"""As attributes of a library, these lead out of it, to the caller's variables, or into a tensor."""


def module(name: str) -> Value:
    """Return an imported library; nothing if what importing it does is not known."""
    package, *members = name.split(".")
    if package in INERT_PACKAGES:
        return ANYTHING
    found: Value = (
        (Library(SYNONYMS.get(package, package)),) if package in MODELLED_PACKAGES else ()
    )
    for each in members:
        found = member(found[0].name, each) if found and type(found[0]) is Library else found
    return found


def member(owner: str, name: str) -> Value:
    """Return an attribute of a library's module, under its canonical name."""
    full = f"{owner}.{name}"
    full = SYNONYMS.get(full, full)
    return CONSTANTS.get(plain_name(full)) or (Library(full),)


def dtype_named(name: str) -> str | None:
    """Return the dtype that one of a framework's constants is."""
    package, _, word = plain_name(name).replace(".dtypes.", ".").partition(".")
    word = DTYPE_ALIASES.get(word, word) if package == "torch" else word
    return word if package in ("numpy", "tensorflow", "torch") and word in DTYPES else None


def is_inert(full: str) -> bool:
    """Whether a library's member changes nothing but its arguments and the outside world."""
    name = plain_name(full)
    package, _, word = name.partition(".")
    if package == "builtins":
        return word not in REFLECTING_BUILTINS and hasattr(builtins, word.partition(".")[0])
    if name in SWITCHES or TENSOR_CLASS.search(name):
        return False
    is_known = name in FUNCTIONS or INERT_MEMBERS.match(name) or find_op(name) or dtype_named(name)
    return bool(is_known)


def is_reflection(name: str) -> bool:
    """Whether a name leads into Python's own machinery, or is mangled."""
    is_special = name.startswith("__") and name.isidentifier() and bool(name.strip("_"))
    return (is_special and name not in PLAIN_DUNDERS) or name in FRAME_ATTRIBUTES


def names_reflection(text: str) -> bool:
    """Whether `getattr` or `str.format` could take a text for such a name."""
    return ("__" in text or "f_" in text) and any(map(is_reflection, re.findall(r"\w+", text)))


def is_override_protocol(method: str) -> bool:
    """Whether a class with this method changes what a framework does, or may run at any point."""
    return method.startswith(("__torch_", "__tf_", "__del__"))
