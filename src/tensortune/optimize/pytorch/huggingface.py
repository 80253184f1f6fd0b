"""Load `hf:NAME`, without running any code that comes with it."""

import contextlib
import inspect
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import torch

from tensortune.core.errors import UsageError
from tensortune.core.quantities import listed
from tensortune.optimize.pytorch.references import HUB
from tensortune.optimize.pytorch.user_function import seed

ENVIRONMENT = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "DISABLE_SAFETENSORS_CONVERSION": "1",  # Or a thread asks the hub to convert the weights.
    "TRANSFORMERS_VERBOSITY": "error",
    "TOKENIZERS_PARALLELISM": "false",
}


class Pretrained(NamedTuple):
    module: Any
    remarks: list[str]


def library() -> Any:
    """Import transformers, with its telemetry and its messages turned off."""
    os.environ.update(ENVIRONMENT)
    try:
        import transformers
    except ImportError as error:
        advice = "In tensortune's folder: pip install '.[huggingface]'"
        raise UsageError(f"A Hugging Face model needs transformers. {advice}") from error
    return transformers


def name_of(path: PurePath) -> str:
    """Return the name or folder after `hf:`. The hub refuses the backslash of a Windows path."""
    return os.path.expanduser(path.as_posix().removeprefix(HUB))


@cache
def pretrained(path: Path) -> Pretrained:
    """Load the model in float32 and in evaluation mode, with the library's default attention."""
    transformers, name = library(), name_of(path)
    if not name:
        raise UsageError("hf: needs a model's name or folder, as in hf:microsoft/resnet-50.")
    if not os.path.isdir(name) and (name.startswith((".", "/")) or os.path.exists(name)):
        raise UsageError(f"{path}: {name} is not a folder.")
    if os.path.isdir(name) and not os.path.isfile(os.path.join(name, "config.json")):
        raise UsageError(f"{path}: the folder has no config.json. `save_pretrained` writes one.")
    with _loading(path):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        named = _class_name(config)
        kind = _model_class(transformers, named, config)
        seed()  # For weights that the files lack.
        module, report = kind.from_pretrained(
            name,
            config=config,
            dtype=torch.float32,
            attn_implementation=None,  # A configuration could name a kernel to download.
            trust_remote_code=False,
            weights_only=True,
            output_loading_info=True,
        )
    remarks = list(_without_cache(module.eval()))
    if config.architectures and type(module).__name__ != named:
        remarks.append(f"transformers has no {named}, so it is loaded as {type(module).__name__}.")
    if missing := sorted(report["missing_keys"]):
        remarks.append(f"These weights are not in its files, and are random: {listed(missing, 4)}.")
    return Pretrained(module, remarks)


def _class_name(config: Any) -> str:
    """Return the class to load. timm's files name none, and `AutoModel` leaves their head out."""
    is_classifier = config.model_type == "timm_wrapper" and config.num_labels
    usual = "TimmWrapperForImageClassification" if is_classifier else "AutoModel"
    return str((config.architectures or [usual])[0])


def _model_class(transformers: Any, named: str, config: Any) -> Any:
    kind = getattr(transformers, named, None)
    if isinstance(kind, type) and issubclass(kind, transformers.PreTrainedModel):
        return kind
    if any(named in str(each) for each in getattr(config, "auto_map", {}).values()):
        raise ValueError("It needs trust_remote_code.")
    return transformers.AutoModel


def _without_cache(module: Any) -> Iterator[str]:
    """Turn the key-value cache off, and yield a remark if that matters."""
    for part in module.modules():
        if hasattr(config := getattr(part, "config", None), "use_cache"):
            config.use_cache = False  # type: ignore[union-attr]
    module.config.return_dict = True
    is_causal = any(getattr(part, "is_causal", False) is True for part in module.modules())
    if is_causal or module.can_generate():
        yield "This is one forward pass with no key-value cache (use_cache=False), not generation."


@contextlib.contextmanager
def _loading(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise UsageError(f"Cannot load {path}: {cause_of(error)}") from error


def cause_of(error: Exception) -> str:
    """Return a clause on why transformers could not load something, with any known cure."""
    text = " ".join(str(error).split())
    if "trust_remote_code" in text:
        return (
            "it needs code of its own, which tensortune never runs. If you trust that code, "
            "load the model in a function and give file.py:function."
        )
    if "weights_only" in text:
        return "its weights are a pickle that could run any code. Save them as safetensors."
    if isinstance(error, ImportError) and "timm" in text:
        return "it needs timm. Install it: pip install timm"
    if "not a valid model identifier" in text or "couldn't connect" in text:
        return "it is no folder, and the hub gave no such model. Check the name and your access."
    return f"{text[:400].removesuffix('.')}."


def parameters_of(module: Any) -> list[str]:
    return list(inspect.signature(module.forward).parameters)
