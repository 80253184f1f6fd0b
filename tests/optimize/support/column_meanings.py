"""The forms of feature columns, evaluated slot by slot as their docstrings state them."""

import functools
import itertools

import numpy as np

from tensortune.optimize.targets.tensorflow.feature_columns import column_ir

WORD = 2**64 - 1
MULTIPLIER = 0xC6A4A7935BD1E995


class Rejected(Exception):
    pass


class Meaningless(Exception):
    """The forms promise nothing here."""


@functools.cache
def fingerprint(value):
    import tensorflow as tf

    return int.from_bytes(tf.fingerprint([str(value)]).numpy().tobytes(), "little")


def fingerprint_cat(first, second):
    def mixed(value):
        value = value * MULTIPLIER & WORD
        return value ^ value >> 47

    result = mixed(first ^ MULTIPLIER ^ mixed(second & WORD) * MULTIPLIER & WORD)
    return mixed(result)


def slots(form, tensors):
    """Return, for each row, a dict from the places that are present to their values."""
    match form:
        case column_ir.Dense(tensor, _, _, missing):
            rows = tensors[tensor].tolist()
            return [{n: x for n, x in enumerate(row) if x != missing} for row in rows]
        case column_ir.Sparse(indices, values, shape):
            rows = [{} for _ in range(tensors[shape][0])]
            for (row, place), value in zip(tensors[indices], tensors[values].tolist(), strict=True):
                rows[row][place] = value
            return rows
        case column_ir.Crossed(parts, buckets, key):
            rows = zip(*(slots(part, tensors) for part in parts), strict=True)
            crosses = (itertools.product(*(part.values() for part in row)) for row in rows)
            return [
                {n: functools.reduce(fingerprint_cat, x, key) % buckets for n, x in enumerate(row)}
                for row in crosses
            ]
    return [{n: step(form, n, x) for n, x in row.items()} for row in slots(form.of, tensors)]


def step(form, place, value):
    match form:
        case column_ir.Hashed(_, buckets):
            return fingerprint(value) % buckets
        case column_ir.Bounded(_, buckets, default):
            return value if 0 <= value < buckets else default
        case column_ir.Vocabulary(_, keys, ids, default, extra):
            other = len(keys) + fingerprint(value) % extra if extra else default
            return ids[keys.index(value)] if value in keys else other
        case column_ir.Bucketized(_, boundaries, has_offsets):
            offset = has_offsets * place * (len(boundaries) + 1)
            return offset + sum(not each > value for each in boundaries)


def weighted(column, tensors):
    ids = slots(column.ids, tensors)
    weights = (
        slots(column.weights, tensors) if column.weights else [dict.fromkeys(x, 1) for x in ids]
    )
    if [row.keys() for row in ids] != [row.keys() for row in weights]:
        raise Meaningless("the weights are in other slots than the ids")
    return [[(row[n], by[n]) for n in row] for row, by in zip(ids, weights, strict=True)]


def embedded(row, table, combiner):
    row = [(n, weight) for n, weight in row if n >= 0 and (weight > 0 or combiner == "sum")]
    if any(n >= len(table) for n, _ in row):
        raise Rejected
    weights = np.array([weight for _, weight in row], np.float32)
    divisor = {"sum": 1, "mean": weights.sum(), "sqrtn": np.sqrt(weights @ weights)}[combiner]
    total = weights @ table[[n for n, _ in row]]
    return total / divisor if divisor else total * 0


def evaluate(column, tensors, weights):
    match column:
        case column_ir.Numeric(of):
            return tensors[of.tensor]
        case column_ir.OneHot(ids):
            ones = np.eye(len(ids.boundaries) + 1)
            return np.array([ones[list(row.values())].ravel() for row in slots(ids, tensors)])
        case column_ir.Indicator(_, depth):
            rows = weighted(column, tensors)
            return np.array(
                [[sum(w for n, w in x if n == at) for at in range(depth)] for x in rows]
            )
        case column_ir.Embedding(_, parts, combiner):
            table = np.concatenate([weights[part] for part in parts])
            return np.array([embedded(row, table, combiner) for row in weighted(column, tensors)])
