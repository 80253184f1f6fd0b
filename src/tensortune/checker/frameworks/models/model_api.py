"""How programs load, build, train and save whole models."""

from tensortune.checker.frameworks.tensorflow import tf_api
from tensortune.checker.frameworks.tensorflow.tf_api import api_name
from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.semantic.kinds import Kind
from tensortune.checker.semantic.stdlib import words

PACKAGES = tf_api.PACKAGES | torch_api.PACKAGES | words("numpy onnxruntime ultralytics")
"""The packages for which the rules about any framework run."""
_TENSORFLOW_LOADERS = words(
    "keras.models.load_model keras.saving.load_model keras.models.model_from_json saved_model.load "
    "saved_model.load_v2 lite.Interpreter"
)
_OTHER_LOADERS = words(
    "tensorflow_hub.load tensorflow_hub.KerasLayer torch.jit.load torch.hub.load timm.create_model "
    "transformers.pipeline sentence_transformers.SentenceTransformer onnxruntime.InferenceSession "
    "ultralytics.YOLO"
)
LOADER_WORDS = frozenset(
    name.rpartition(".")[2] for name in _TENSORFLOW_LOADERS | _OTHER_LOADERS
) | words("from_pretrained")
ZOOS = ("keras.applications.", "torchvision.models.")

PATH_KEYWORDS = words(
    "model weights model_path filepath f export_dir path_or_bytes pretrained_model_name_or_path "
    "model_name_or_path model_name"
)
DATA = (Kind.ARRAY, Kind.TENSOR)

INFERENCE = words(
    "predict predict_on_batch predict_classes predict_proba predict_generator evaluate generate "
    "encode run invoke track forward"
)
FITS = words("fit fit_generator")
TRAINING = FITS | words("train_on_batch backward apply_gradients minimize")
SAVING = words("save_weights save_model save_pretrained save_checkpoint state_dict")
WEIGHT_LOADERS = words("load_weights load_state_dict set_weights")
PART_GETTERS = words("get_layer parameters named_parameters modules named_modules children")
HARMLESS = INFERENCE | words("print set_tensor resize_tensor_input append to cuda")
"""These take a model and some data, and leave the model as it is."""

WRITERS = words("torch.save shutil.copy shutil.copy2 shutil.copyfile shutil.move os.replace")
DOWNLOADS = words("urlretrieve download_file")
WRITER_WORDS = DOWNLOADS | {name.rpartition(".")[2] for name in WRITERS}
COMMANDS = words("os.system") | words("run call check_call check_output Popen", "subprocess.")
COMMAND_WORDS = frozenset(name.rpartition(".")[2] for name in COMMANDS)
SETTERS = words("chdir set_global_policy set_dtype_policy set_floatx")
"""These decide what a later load or construction gives."""
SEEDERS = words("seed set_seed set_random_seed manual_seed")
ARRAY_LIBRARIES = ("numpy.", "torch.", "tensorflow.", "keras.", "tf_keras.")
PICTURE_MAKERS = frozenset({"save_image", "make_grid"})
"""These put some samples together for a person to look at."""
ZOO_WORDS = ("applications", "models")
"""The modules that hold ready-made architectures."""


def loads_model(name: str) -> bool:
    """Whether a full name, such as `torch.jit.load`, is a function that loads a whole model."""
    is_listed = name in _OTHER_LOADERS or api_name(name) in _TENSORFLOW_LOADERS
    return is_listed or torch_api.is_pretrained(name)


def is_from_zoo(name: str) -> bool:
    """Whether a full name, such as `torchvision.models.resnet18`, gives a ready-made model."""
    short, last = api_name(name) or name, name.rpartition(".")[2]
    is_helper = last in ("preprocess_input", "decode_predictions") or "weights" in name.lower()
    return short.startswith(ZOOS) and not is_helper
