"""TensorFlow's hashes in integer arithmetic, since ONNX has no operator for them.

Text is held in words of eight characters, with the first character in the lowest byte.
"""

import math

import numpy as np

from tensortune.optimize.targets.tensorflow.columns.values import Value

_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
_CAT = 0xC6A4A7935BD1E995
_WORD = 2**64
_SHORT = 10**7
"""FarmHash has one formula each for up to 3, 7, 16 and 32 characters."""
_FOUR_DIGITS = np.frombuffer(b"".join(b"%04d" % n for n in range(10**4)), "<u4").astype("uint64")


def fingerprint_cat(first: Value, second: Value) -> Value:
    """`FingerprintCat64`."""
    mixed = (first ^ _CAT) ^ (_shift_mix(second * _CAT) * _CAT)
    return _shift_mix(_shift_mix(mixed * _CAT) * _CAT)


def fingerprint(ids: Value) -> Value:
    """FarmHash's `Fingerprint64` of each decimal in a vector of int64."""

    def of_any() -> Value:
        return ids.apply("Fingerprint") if ids.runtime.has_strings else _of_any(ids)

    long = (ids.cast("uint64") > _SHORT - 1).cast("float32").sum(0)
    tensor = ids.runtime.choose(
        (long < 1).tensor, lambda: _of_short(ids).tensor, lambda: of_any().tensor
    )
    return Value(ids.runtime, tensor, "uint64")


def _of_short(ids: Value) -> Value:
    """For ids in [0, `_SHORT`), in a quarter of the steps."""
    high = ids // 10**4
    low = ids - high * 10**4
    lengths = np.array([len(str(n * 10**4 + 1000)) for n in range(_SHORT // 10**4)])
    first = ids // high.look_up(10 ** (lengths - 4), "int64")
    length = high.look_up(lengths, "uint64")
    hashes = _hash_pair(
        first.look_up(_FOUR_DIGITS << 3, "uint64") + length,
        low.look_up(_FOUR_DIGITS, "uint64"),
        length + length + _K2,
    )
    return _with_tiny(hashes, ids, ids < 1000)


def _of_any(ids: Value) -> Value:
    is_negative = (ids < 0).cast("uint64")
    magnitude = ids.cast("uint64") * (is_negative * (_WORD - 2) + 1)
    length = _count_digits(magnitude) + is_negative
    index, lengths = length.cast("int64"), range(21)

    # The text ends with the last of three words. The sign replaces a leading zero.
    words = []
    for start, digits in zip((0, 8, 16), _split(magnitude, 10**8, 3), strict=True):
        high, low = (part.cast("int64") for part in _split(digits, 10**4, 2))
        text = high.look_up(_FOUR_DIGITS, "uint64") + low.look_up(_FOUR_DIGITS << 32, "uint64")
        places = [24 - n - start for n in lengths]
        signs = [(ord("0") - ord("-")) << 8 * at if 0 <= at < 8 else 0 for at in places]
        words.append(text - index.look_up(signs, "uint64") * is_negative)
    top, middle, last = words

    # The same words, had the text started at the start of one.
    gap = index.look_up([-n % 8 * 8 for n in lengths], "uint64")
    carry = index.look_up([2 ** (64 - -n % 8 * 8) % _WORD for n in lengths], "uint64")
    from_top, from_middle = (top >> gap) + middle * carry, (middle >> gap) + last * carry
    from_last = last >> gap

    factor = length + length + _K2
    up_to_7 = (((from_last & 2**32 - 1) << 3) + length, last >> 32)
    a = from_middle.where(index > 8, from_last) + _K2
    up_to_16 = (_rotate(last, 37) * factor + a, (_rotate(a, 25) + last) * factor)
    a, c = from_top * _K1, last * factor
    up_to_32 = (
        _rotate(a + from_middle, 43) + _rotate(c, 30) + middle * _K2,
        a + _rotate(from_middle + _K2, 18) + c,
    )
    is_short, is_long = index < 8, index > 16
    u, v = (
        short.where(is_short, long.where(is_long, medium))
        for short, medium, long in zip(up_to_7, up_to_16, up_to_32, strict=True)
    )
    return _with_tiny(_hash_pair(u, v, factor), ids, index < 4)


def _count_digits(number: Value) -> Value:
    """A rough logarithm finds the nearest power of ten, and an exact comparison its side."""
    logarithm = (number.cast("float32") + 1).apply("Log")
    nearest = (logarithm * (1 / math.log(10)) + 0.5).cast("int64")
    powers = [0, *(10**n for n in range(1, 20))]
    return nearest.cast("uint64") + (~(number < nearest.look_up(powers, "uint64"))).cast("uint64")


def _split(number: Value, base: int, count: int) -> list[Value]:
    if count == 1:
        return [number]
    high = number // base
    return [*_split(high, base, count - 1), number - high * base]


def _with_tiny(hashes: Value, ids: Value, is_tiny: Value) -> Value:
    """There are so few ids of up to three characters that a table holds their hashes."""
    table = []
    for text in (b"%d" % n for n in range(-99, 1000)):
        y, z = text[0] + (text[len(text) // 2] << 8), len(text) + (text[-1] << 2)
        mixed = (y * _K2 ^ z * _K0) % _WORD
        table.append((mixed ^ mixed >> 47) * _K2 % _WORD)
    return (ids * is_tiny.cast("int64") + 99).look_up(table, "uint64").where(is_tiny, hashes)


def _hash_pair(u: Value, v: Value, factor: Value) -> Value:
    return _shift_mix((v ^ _shift_mix((u ^ v) * factor)) * factor) * factor


def _shift_mix(word: Value) -> Value:
    return word ^ (word >> 47)


def _rotate(word: Value, bits: int) -> Value:
    return (word >> bits) + (word << 64 - bits)
