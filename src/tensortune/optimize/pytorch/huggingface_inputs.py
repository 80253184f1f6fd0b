"""Make a Hugging Face model's inputs with its tokenizer or processor, or its configuration."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from tensortune.graph.inputs import USUAL_AXIS, Array, InputOptions
from tensortune.optimize.pytorch.huggingface import cause_of, library, name_of, parameters_of

TEXTS = Path(__file__).with_name("texts.txt")
"""Each line has a question and a passage."""
TEXT_ROWS, MEDIA_ROWS, MEDIA_BATCHES = 8, 2, 4
DECODER_LENGTH = 16
PAIRED_HEADS = ("QuestionAnswering", "NextSentencePrediction", "MultipleChoice")
SOUNDS = ("input_values", "input_features")


@dataclass
class Modality:
    """The inputs of one kind, each with many rows."""

    arrays: dict[str, Array]
    axes: dict[tuple[str, int], str] | None = field(default_factory=dict)
    """The names of those that are free beside the batch. None if that is not known."""
    is_real: bool = False
    remark: str | None = None


def modalities_of(path: Path, module: Any, given: InputOptions) -> Iterator[Modality]:
    """Yield the text, pictures, sounds and decoder text, as far as the model takes them."""
    takes, main = parameters_of(module), module.main_input_name
    is_joint = not module.can_generate()  # Such as CLIP. A chat model needs no picture.
    if "input_ids" in takes and (main == "input_ids" or (is_joint and "pixel_values" in takes)):
        yield _text(path, module, _length(module, given, "input_ids", USUAL_AXIS))
    if "pixel_values" in takes and (main == "pixel_values" or is_joint):
        yield _pictures(path, module.config)
    elif main in SOUNDS:
        yield _sounds(path, module)
    if "decoder_input_ids" in takes:
        length = _length(module, given, "decoder_input_ids", DECODER_LENGTH)
        yield _decoder_text(path, module, length)


def _length(module: Any, given: InputOptions, name: str, usual: int) -> int:
    """Return the length that the user gave, or the usual one within the model's limits."""
    specified = given.sample.get(name, given.specifications.get(name))
    if specified is not None and specified.shape and isinstance(specified.shape[-1], int):
        return specified.shape[-1]
    config = module.config.get_text_config(decoder=name != "input_ids")
    keys = "max_position_embeddings", "max_target_positions"
    limits = [limit for key in keys if (limit := getattr(config, key, None) or 0) > 0]
    limits += [  # RoBERTa counts positions from after its padding.
        table.num_embeddings - table.padding_idx - 1
        for key, table in module.named_modules()
        if key.endswith("position_embeddings") and getattr(table, "padding_idx", None) is not None
    ]
    return int(min([usual, *limits]))


def _helper(path: Path, kind: str) -> tuple[Any, str]:
    """Return the tokenizer or processor, or else why there is none."""
    try:
        return getattr(library(), kind).from_pretrained(name_of(path), trust_remote_code=False), ""
    except Exception as error:
        is_curable = isinstance(error, ImportError) or "trust_remote_code" in str(error)
        return None, f" It cannot be loaded: {cause_of(error)}" if is_curable else ""


def _tokenizer(path: Path) -> tuple[Any, str]:
    tokenizer, cause = _helper(path, "AutoTokenizer")
    # Without any files, transformers makes one that has hardly more than its special tokens.
    if tokenizer is None or len(tokenizer) <= len(tokenizer.all_special_ids) + 2:
        return None, cause
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token or tokenizer.convert_ids_to_tokens(0)
    return tokenizer, ""


def _tokenise(tokenizer: Any, length: int, is_paired: bool = False) -> dict[str, Array]:
    lines = [line.split(" | ") for line in TEXTS.read_text("utf-8").splitlines()]
    joined = -(-length // USUAL_AXIS)
    passages = [
        " ".join(lines[(row + TEXT_ROWS * step) % len(lines)][1] for step in range(joined))
        for row in range(len(lines))
    ]
    texts = ([question for question, _ in lines], passages) if is_paired else (passages,)
    encoded = tokenizer(*texts, padding="max_length", truncation=True, max_length=length)
    return {name: np.array(rows, np.int64) for name, rows in encoded.items()}


def _text(path: Path, module: Any, length: int) -> Modality:
    tokenizer, cause = _tokenizer(path)
    head, config = type(module).__name__, module.config
    if tokenizer:
        labels = " ".join(map(str, config.id2label.values())).lower()
        compares = "SequenceClassification" in head and (
            config.num_labels == 1 or "entail" in labels
        )
        length = min(length, tokenizer.model_max_length) if length == USUAL_AXIS else length
        arrays = _tokenise(tokenizer, length, compares or head.endswith(PAIRED_HEADS))
    else:
        ids = _random_ids(config.get_text_config(), length)
        arrays = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        if getattr(config, "type_vocab_size", 0) > 1:
            arrays["token_type_ids"] = np.ones_like(ids) * (np.arange(length) >= length // 2)
    if head.endswith("MultipleChoice"):
        arrays = {name: np.stack([rows, rows[::-1]], 1) for name, rows in arrays.items()}
    axes = {(name, rows.ndim - 1): "sequence" for name, rows in arrays.items()}
    remark = None if tokenizer else f"It has no tokenizer, so the ids are random.{cause}"
    return Modality(arrays, axes, bool(tokenizer), remark)


def _random_ids(config: Any, length: int) -> Array:
    """Return random texts with one end token each, at the end, as some heads look for that."""
    ids = np.random.default_rng(0).integers(config.vocab_size, size=(2 * TEXT_ROWS, length))
    end = getattr(config, "eos_token_id", None)
    if isinstance(end, int) and end < config.vocab_size:
        ids[ids == end] = (end + 1) % config.vocab_size
        ids[:, -1] = end
    return ids


def _decoder_text(path: Path, module: Any, length: int) -> Modality:
    tokenizer, config = _tokenizer(path)[0], module.config.get_text_config(decoder=True)
    ids = _tokenise(tokenizer, length)["input_ids"] if tokenizer else _random_ids(config, length)
    holders = module.config, config, getattr(module, "generation_config", None)
    starts = [getattr(each, "decoder_start_token_id", None) for each in holders]
    ids = np.roll(ids[::-1], 1, axis=1) % config.vocab_size
    ids[:, 0] = next((start for start in starts if start is not None), 0) % config.vocab_size
    axes = {("decoder_input_ids", 1): "decoder_sequence"}
    return Modality({"decoder_input_ids": ids}, axes, bool(tokenizer))


def _pictures(path: Path, config: Any) -> Modality:
    processor, cause = _helper(path, "AutoImageProcessor")
    config = getattr(config, "vision_config", None) or getattr(config, "encoder", config)
    timm_shape = getattr(config, "pretrained_cfg", {}).get("input_size")
    channels = timm_shape[0] if timm_shape else getattr(config, "num_channels", 3)
    if processor is None:
        height, width = np.broadcast_to(getattr(config, "image_size", None) or 224, 2)
        pixels = _picture_rows(height, width, channels).transpose(0, 3, 1, 2) / 127.5 - 1
        remark = f"It has no image processor, so its configuration gives the shapes.{cause}"
        return Modality({"pixel_values": pixels.astype(np.float32)}, None, remark=remark)
    usual, *others = (
        _through(processor, _picture_rows(*size, channels)) for size in ((240, 320), (330, 250))
    )
    return _processed(usual, others[0], {-2: "height", -1: "width"})


def _through(processor: Any, rows: Array) -> Any:
    """Run an image processor. All take Pillow's images, but timm's takes no array's layout."""
    from PIL import Image

    if rows.shape[-1] not in (1, 3):
        return processor(list(rows), return_tensors="pt", input_data_format="channels_last")
    images = [Image.fromarray(row.squeeze()) for row in rows]
    return processor(images, return_tensors="pt")


def _picture_rows(height: int, width: int, channels: int) -> Array:
    """Return coloured blocks with some grain, as pure noise always gives much the same output."""
    random, count = np.random.default_rng(0), MEDIA_ROWS * MEDIA_BATCHES
    blocks = random.uniform(20, 235, (count, 6, 6, channels))
    rows = blocks[:, np.arange(height) * 6 // height][:, :, np.arange(width) * 6 // width]
    return np.asarray(rows + random.uniform(-20, 20, rows.shape), np.uint8)


def _sounds(path: Path, module: Any) -> Modality:
    extractor, cause = _helper(path, "AutoFeatureExtractor")
    if extractor is not None:
        rate = extractor.sampling_rate
        usual, other = (
            extractor(list(_sound_rows(seconds * rate)), sampling_rate=rate, return_tensors="pt")
            for seconds in (2, 1)
        )
        return _processed(usual, other, {})
    config, arrays = module.config, {}
    if module.main_input_name == "input_values":
        arrays["input_values"] = _sound_rows(32000)
    elif hasattr(config, "num_mel_bins") and hasattr(config, "max_source_positions"):
        shape = config.num_mel_bins, 2 * config.max_source_positions
        arrays["input_features"] = _sound_rows(shape[0] * shape[1]).reshape(-1, *shape)
    remark = f"It has no feature extractor, so its configuration gives the shapes.{cause}"
    return Modality(arrays, None, remark=remark)


def _sound_rows(length: int) -> Array:
    random, count = np.random.default_rng(0), MEDIA_ROWS * MEDIA_BATCHES
    tones = np.sin(random.uniform(0.03, 0.4, (count, 3, 1)) * np.arange(length)).mean(axis=1)
    return np.asarray(0.5 * tones + random.normal(0, 0.02, tones.shape), np.float32)


def _processed(usual: Any, other: Any, names: dict[int, str]) -> Modality:
    """Return a processor's inputs. An axis is free if it has another size for other data."""
    arrays = {name: value.numpy() for name, value in usual.items() if hasattr(value, "numpy")}
    axes = {
        (name, position): names.get(position - array.ndim, f"length_{size}" if names else "length")
        for name, array in arrays.items()
        for position, size in enumerate(array.shape)
        if size != other[name].shape[position]
    }
    return Modality(arrays, axes)
