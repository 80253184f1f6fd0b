"""The operators behind a `Value`, in TensorFlow and in ONNX."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tensortune.graph.inputs import Array
from tensortune.optimize.targets.tensorflow.saving import stored

_IN_TENSORFLOW: dict[str, Callable[..., Any]] = {
    "Add": tf.add,
    "And": tf.logical_and,
    "BitShift": lambda x, bits, direction: (
        tf.bitwise.left_shift if direction == "LEFT" else tf.bitwise.right_shift
    )(x, bits),
    "BitwiseAnd": tf.bitwise.bitwise_and,
    "BitwiseXor": tf.bitwise.bitwise_xor,
    "Cast": lambda x, to: tf.cast(x, to),
    "Concat": lambda *parts, axis: tf.concat(parts, axis),
    "Div": tf.realdiv,
    "Equal": tf.equal,
    "Expand": tf.broadcast_to,
    "Fingerprint": lambda x: tf.bitcast(tf.fingerprint(tf.as_string(x)), tf.uint64),
    "Gather": tf.gather,
    "GatherElements": tf.gather,
    "Greater": tf.greater,
    "Less": tf.less,
    "Mod": tf.math.floormod,
    "Mul": tf.multiply,
    "Not": tf.logical_not,
    "Pad": lambda x, pads: tf.pad(x, tf.transpose(tf.reshape(pads, [2, -1]))),
    "Quotient": tf.truncatediv,
    "Range": tf.range,
    "ReduceSum": lambda x, axes, keepdims: tf.reduce_sum(x, axes, bool(keepdims)),
    "Reshape": lambda x, shape, allowzero: tf.reshape(x, shape),
    "Scatter": lambda values, indices, shape: tf.scatter_nd(indices, values, shape),
    "Shape": lambda x: tf.shape(x, tf.int64),
    "Slice": tf.strided_slice,
    "Sqrt": tf.sqrt,
    "Sub": tf.subtract,
    "Tally": lambda weights, ids, depth: tf.raw_ops.DenseBincount(
        input=ids, size=tf.constant(depth, tf.int64), weights=weights
    ),
    "Transpose": tf.transpose,
    "Unsqueeze": tf.expand_dims,
    "Where": tf.where,
}


class TensorFlow:
    """Builds in the default graph."""

    has_strings = True

    def constant(self, array: Array) -> Any:
        return stored(array) if array.size > 2**14 else tf.constant(array)

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> Any:
        return _IN_TENSORFLOW[operator](*inputs, **attributes)

    def choose(self, condition: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        return tf.cond(condition, then, otherwise)


class Onnx:
    """Builds in a `GraphProto`, at opset 18."""

    has_strings = False

    def __init__(self, graph: Any) -> None:
        import onnx  # Only this target needs it.

        self._onnx, self._graph = onnx, graph
        self._names = (f"fused_columns/{number}" for number in itertools.count())

    def constant(self, array: Array) -> str:
        name = next(self._names)
        self._graph.initializer.append(self._onnx.numpy_helper.from_array(array, name))
        return name

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        match operator:
            case "Cast":
                attributes["to"] = self._onnx.helper.np_dtype_to_tensor_dtype(
                    np.dtype(attributes["to"])
                )
            case "Quotient":
                operator = "Div"
            case "Scatter":
                values, indices, shape = inputs
                zero = self.apply("CastLike", self.constant(np.array(0)), values)
                return self.apply("ScatterND", self.apply("Expand", zero, shape), indices, values)
            case "Tally":
                weights, ids = inputs
                depth = self.constant(np.array([attributes["depth"]], "int64"))
                shape = self.apply("Concat", self.apply("Shape", ids, end=1), depth, axis=0)
                zeros = self.apply("ConstantOfShape", shape)
                return self.apply("ScatterElements", zeros, ids, weights, axis=1, reduction="add")
        output = next(self._names)
        name = f"{output}/{operator}"
        node = self._onnx.helper.make_node(operator, inputs, [output], name, **attributes)
        self._graph.node.append(node)
        return output

    def choose(self, condition: str, then: Callable[[], str], otherwise: Callable[[], str]) -> str:
        branches = {"then_branch": self._branch(then), "else_branch": self._branch(otherwise)}
        return self.apply("If", condition, **branches)

    def _branch(self, build: Callable[[], str]) -> Any:
        outer, self._graph = self._graph, self._onnx.GraphProto(name=next(self._names))
        result = self._onnx.helper.make_tensor_value_info(
            build(), self._onnx.TensorProto.UINT64, [None]
        )
        branch, self._graph = self._graph, outer
        branch.output.append(result)
        return branch
