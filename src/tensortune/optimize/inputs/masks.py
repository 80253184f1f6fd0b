"""Recognise the inputs that mark padding, and pad them in the ways that break fused kernels."""

from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from tensortune.graph.inputs import Array
from tensortune.optimize.inputs.schema import Field
from tensortune.optimize.types import Arrays

ADDED = -1000
"""A mask that is added to scores marks padding with less than this."""


class Padding(Enum):
    """Where a drawn mask has its padding. Each value completes "a batch with"."""

    RIGHT = "masks padded on the right"
    LEFT = "masks padded on the left"
    HOLES = "masks with holes"


class Mask(NamedTuple):
    """The values that mark a token, and padding."""

    token: Any
    padding: Any

    def drawn(self, like: Array, padding: Padding | None, random: np.random.Generator) -> Array:
        """Draw a mask in the shape of `like`.

        Each row keeps a token, since attention to nothing has no defined result.
        """
        rows, length = len(like), like.shape[-1]
        is_token = np.ones((rows, length), bool)
        if padding and length > 1:
            is_token = np.arange(length) < random.integers(1, length, (rows, 1))
            if padding is Padding.LEFT:
                is_token = is_token[:, ::-1]
            elif padding is Padding.HOLES:
                is_token = np.roll(is_token, 1, axis=1) if length < 4 else _holes(is_token, random)
        marked = np.where(is_token, self.token, self.padding)
        return np.asarray(marked, like.dtype).reshape(like.shape)

    def tokens(self, array: Array) -> Array:
        """Return, for each row, where the mask marks a token."""
        return np.asarray(array.reshape(len(array), array.shape[-1]) == self.token)


def _holes(is_token: Array, random: np.random.Generator) -> Array:
    shuffled = random.permuted(is_token, axis=1)
    shuffled[:, :3] = True, False, True
    return shuffled


def masks_among(fields: Mapping[str, Field], example: Arrays) -> dict[str, Mask]:
    """Return the inputs that mark padding, as their names or the example show."""
    masks = {}
    for name, field in fields.items():
        shape = example[name].shape if name in example else field.shape or ()
        is_row = len(shape) > 1 and all(size == 1 for size in shape[1:-1]) and field.has_rows
        if not is_row or field.is_list or field.dtype == "string":
            continue
        if name in example and (mask := _shown_by(name, example[name], example)):
            masks[name] = mask
        elif name not in example and "mask" in name.lower():
            masks[name] = _by_name(name)
    return masks


def _by_name(name: str) -> Mask:
    """Guess which value is padding.

    PyTorch's `key_padding_mask` is true for padding, and an `attention_mask` for tokens.
    """
    return Mask(0, 1) if "pad" in name.lower() else Mask(1, 0)


def _shown_by(name: str, array: Array, example: Arrays) -> Mask | None:
    values = set(np.unique(array).tolist())
    if "mask" not in name.lower():
        has_tokens = any(o is not array and o.shape[:2] == array.shape for o in example.values())
        return Mask(1, 0) if values == {1} and has_tokens and array.shape[1] > 1 else None
    if len(values) == 2 and min(values) < ADDED and max(values) == 0:
        return Mask(0, min(values))
    if not values or not values <= {0, 1}:
        return None
    rows = array.reshape(len(array), -1)
    unpadded = set(rows[(rows == rows[:, :1]).all(axis=1), 0].tolist())
    return Mask(int(*unpadded), 1 - int(*unpadded)) if len(unpadded) == 1 else _by_name(name)


def padded_on_the_left(arrays: Arrays, masks: Mapping[str, Mask]) -> dict[str, Array]:
    """Move real tokens a quarter of their length to the right, and drop what no longer fits."""
    moved = dict(arrays)
    for name, mask in masks.items():
        rows, length = len(arrays[name]), arrays[name].shape[-1]
        for other, array in arrays.items():
            if other not in masks and array.shape[:2] == (rows, length):
                moved[other] = np.roll(array, length // 4, axis=1)
        moved[name] = np.roll(arrays[name], length // 4, axis=-1)
        moved[name][..., : length // 4] = mask.padding
    return moved


def without_blind_rows(name: str, array: Array, example: Arrays) -> Array:
    """In a mask of tokens by tokens, let each see itself as the example's first does."""
    is_square = array.ndim > 1 and array.shape[-1] == array.shape[-2]
    if "mask" not in name.lower() or not is_square or name not in example:
        return array
    return np.where(np.eye(array.shape[-1], dtype=bool), example[name].flat[0], array)


def per_token(output: Array, tokens: list[Array]) -> Array | None:
    """Return the mask that lies along the output's first two axes, shaped to broadcast on it."""
    for mask in tokens:
        if output.shape[:2] == mask.shape:
            return mask.reshape(*mask.shape, *[1] * (output.ndim - 2))
    return None
