"""Damage an ONNX model in one small way."""

import copy

import numpy as np
from onnx import helper, numpy_helper

THRESHOLDS = "Greater Less GreaterOrEqual LessOrEqual Equal Clip Max Min Where".split()
OTHER_SIDE = {"Greater": "GreaterOrEqual", "Less": "LessOrEqual"}
OTHER_SIDE |= {value: key for key, value in OTHER_SIDE.items()}


def _nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from _nodes(attribute.g)


def _constants(model):
    tensors = {each.name: each for each in model.graph.initializer}
    return tensors | {
        n.output[0]: n.attribute[0].t for n in _nodes(model.graph) if n.op_type == "Constant"
    }


def _floats(model, is_wanted):
    tensors = [each for each in _constants(model).values() if each.data_type == each.FLOAT]
    return [each for each in tensors if is_wanted(numpy_helper.to_array(each))]


def _pick(random, items):
    if not items:
        raise LookupError
    return items[random.integers(len(items))]


def _edited(tensor, edit):
    array = numpy_helper.to_array(tensor).copy()
    edit(array)
    tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))


def bias(model, random):
    def shift(array):
        at = random.integers(array.size)
        array.flat[at] += random.choice([-1, 1]) * random.choice([0.02, 0.2]) * abs(array.flat[at])

    _edited(_pick(random, _floats(model, lambda a: a.size > 1 and a.squeeze().ndim == 1)), shift)


def threshold(model, random):
    def move(array):
        array[...] = array * random.choice([0.97, 1.03]) + (array == 0) + (array.dtype.kind == "i")

    constants = _constants(model)
    givers = {n.output[0]: n.input[0] for n in _nodes(model.graph) if n.op_type == "Cast"}
    names = [
        givers.get(i, i) for n in _nodes(model.graph) if n.op_type in THRESHOLDS for i in n.input
    ]
    _edited(_pick(random, [constants[name] for name in names if name in constants]), move)


def strictness(model, random):
    node = _pick(random, [n for n in _nodes(model.graph) if n.op_type in OTHER_SIDE])
    node.op_type = OTHER_SIDE[node.op_type]


def axis(model, random):
    every = [a for n in _nodes(model.graph) for a in n.attribute if a.name in ("axis", "perm")]
    attribute = _pick(random, every)
    if attribute.name == "axis":
        attribute.i = _pick(random, [each for each in (0, 1, -2, -1) if each != attribute.i])
    else:
        attribute.ints[:] = sorted(attribute.ints)


def channel(model, random):
    def spoil(array):
        view = np.moveaxis(
            array, _pick(random, np.flatnonzero(np.array(array.shape) > 1).tolist()), 0
        )
        first, second = random.choice(len(view), 2, replace=False)
        view[first] = _pick(random, [0 * view[first], 1.05 * view[first], view[second]])

    _edited(_pick(random, _floats(model, lambda a: a.squeeze().ndim > 1)), spoil)


def branch(model, random):
    """One side is always taken, or an activation or a clip is left out."""
    kinds = ("Where", "Relu", "Clip", "Tanh")
    node = _pick(random, [n for n in _nodes(model.graph) if n.op_type in kinds])
    if node.op_type == "Where":
        side = random.integers(2)
        node.input[1 + side] = node.input[2 - side]
    else:
        node.CopyFrom(helper.make_node("Identity", node.input[:1], node.output))


def mask(model, random):
    """One reader of a mask, or of a comparison's result, sees all as true or all as false."""
    tests = {n.output[0] for n in model.graph.node if n.op_type in (*OTHER_SIDE, "Equal", "IsNaN")}
    places = [
        (at, i)
        for at, n in enumerate(model.graph.node)
        for i, name in enumerate(n.input)
        if name in (*tests, "mask")
    ]
    at, position = _pick(random, places)
    name = model.graph.node[at].input[position]
    model.graph.node[at].input[position] = "spoilt"
    made = [helper.make_node("Equal", [name, name], ["true"])]
    made.append(helper.make_node(_pick(random, ["Identity", "Not"]), ["true"], ["flag"]))
    made.append(helper.make_node("CastLike", ["flag", name], ["spoilt"]))
    for node in reversed(made):
        model.graph.node.insert(at, node)


DAMAGES = (bias, threshold, strictness, axis, channel, branch, mask)


def mutants(model, each, seed):
    """Yield up to so many different mutants of each kind, with the kind's name."""
    random, seen = np.random.default_rng(seed), {model.SerializeToString()}
    for damage in DAMAGES:
        for _ in range(each):
            mutant = copy.deepcopy(model)
            try:
                damage(mutant, random)
            except LookupError:
                break
            if (content := mutant.SerializeToString()) not in seen:
                seen.add(content)
                yield damage.__name__, mutant
