"""TensorFlow's hashes in integer arithmetic, since ONNX has no operator for them.

Text is held in words of eight characters, with the first character in the lowest byte.
"""

import math

import numpy as np

from tensortune.optimize.targets.tensorflow.feature_columns.emit.values import Value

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


def are_short(ids: Value) -> Value:
    """Return whether all ids are in [0, 10**7)."""
    return (~((ids > -1) & (ids < _SHORT))).cast("float32").sum(0) < 1


def of_short(ids: Value) -> Value:
    """As `of_any` where the ids `are_short`, in a quarter of the time."""
    high, low = _split(ids, 10**4)
    lengths = np.array([len(str(n * 10**4 + 1000)) for n in range(_SHORT // 10**4)])
    first = ids // high.look_up(10 ** (lengths - 4))
    length = high.look_up(lengths)
    hashes = _hash_pair(
        first.look_up(_FOUR_DIGITS << 3) + length,
        low.look_up(_FOUR_DIGITS),
        length + length + _K2,
    )
    return _with_tiny(hashes, ids, ids < 1000)


def of_any(ids: Value) -> Value:
    """FarmHash's `Fingerprint64` of each decimal in a vector."""
    is_negative = (ids < 0).cast("int64")
    magnitude = ids * (is_negative * -2 + 1)
    half = magnitude >> 1  # Unlike the magnitude of the lowest id, it fits in int64.
    length = _count_digits(magnitude, half) + is_negative
    lengths = range(21)

    # The text ends with the last of three words. The sign replaces a leading zero.
    upper, words = half // (10**8 // 2), []
    eights = (*_split(upper, 10**8), magnitude - upper * 10**8)
    for start, digits in zip((0, 8, 16), eights, strict=True):
        high, low = _split(digits, 10**4)
        text = high.look_up(_FOUR_DIGITS) + low.look_up(_FOUR_DIGITS << 32)
        places = [24 - n - start for n in lengths]
        signs = [(ord("0") - ord("-")) << 8 * at if 0 <= at < 8 else 0 for at in places]
        words.append(text - length.look_up(signs) * is_negative)
    top, middle, last = words

    # The same words, had the text started at the start of one.
    gap = length.look_up([-n % 8 * 8 for n in lengths])
    carry = length.look_up([2 ** (64 - -n % 8 * 8) % _WORD for n in lengths])
    from_top, from_middle = (top >> gap) + middle * carry, (middle >> gap) + last * carry
    from_last = last >> gap

    factor = length + length + _K2
    up_to_7 = (((from_last & 2**32 - 1) << 3) + length, last >> 32)
    a = from_middle.where(length > 8, from_last) + _K2
    up_to_16 = (_rotate(last, 37) * factor + a, (_rotate(a, 25) + last) * factor)
    a, c = from_top * _K1, last * factor
    up_to_32 = (
        _rotate(a + from_middle, 43) + _rotate(c, 30) + middle * _K2,
        a + _rotate(from_middle + _K2, 18) + c,
    )
    is_short, is_long = length < 8, length > 16
    u, v = (
        short.where(is_short, long.where(is_long, medium))
        for short, medium, long in zip(up_to_7, up_to_16, up_to_32, strict=True)
    )
    return _with_tiny(_hash_pair(u, v, factor), ids, length < 4)


def _count_digits(number: Value, half: Value) -> Value:
    """Count decimal digits.

    A rough logarithm finds the nearest power of ten, and an exact difference its side.
    """
    logarithm = (half.cast("float32") * 2 + 1).apply("Log")
    nearest = (logarithm * (1 / math.log(10)) + 0.5).cast("int64")
    power = nearest.look_up([0, *(10**n for n in range(1, 20))])
    return nearest + (number - power > -1).cast("int64")


def _split(number: Value, base: int) -> tuple[Value, Value]:
    high = number // base
    return high, number - high * base


def _with_tiny(hashes: Value, ids: Value, is_tiny: Value) -> Value:
    """Replace the hashes of ids of up to three characters, which are few enough for a table."""
    table = []
    for text in (b"%d" % n for n in range(-99, 1000)):
        y, z = text[0] + (text[len(text) // 2] << 8), len(text) + (text[-1] << 2)
        mixed = (y * _K2 ^ z * _K0) % _WORD
        table.append((mixed ^ mixed >> 47) * _K2 % _WORD)
    return (ids * is_tiny.cast("int64") + 99).look_up(table).where(is_tiny, hashes)


def _hash_pair(u: Value, v: Value, factor: Value) -> Value:
    return _shift_mix((v ^ _shift_mix((u ^ v) * factor)) * factor) * factor


def _shift_mix(word: Value) -> Value:
    return word ^ (word >> 47)


def _rotate(word: Value, bits: int) -> Value:
    return (word >> bits) + (word << 64 - bits)
