"""The operators behind a `Value`, in TensorFlow and in ONNX."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tensortune.graph.inputs import Array
from tensortune.optimize.targets.tensorflow.feature_columns.emit import hashes
from tensortune.optimize.targets.tensorflow.feature_columns.emit.values import Value
from tensortune.optimize.targets.tensorflow.saved_model.writer import stored


def _sum_rows(table: Any, ids: Any, owners: Any, count: int) -> Any:
    """Look up and add rows with one kernel, which does not store the rows that it adds."""
    rows = tf.shape(ids, tf.int64)[1]
    segments = tf.range(rows)[:, None] * count + owners
    vectors = (tf.reshape(each, [-1]) for each in (tf.transpose(ids), segments))
    sums = tf.sparse.segment_sum(table, *vectors, num_segments=rows * count)
    return tf.reshape(sums, [-1, count, table.shape[1]])


_IN_TENSORFLOW: dict[str, Callable[..., Any]] = {
    "Add": tf.add,
    "AddUp": lambda x, places, count: tf.math.unsorted_segment_sum(x, places, count[0]),
    "And": tf.logical_and,
    "BitShift": lambda x, bits, direction: tf.bitwise.right_shift(x, bits),
    "BitwiseXor": tf.bitwise.bitwise_xor,
    "Cast": lambda x, to: tf.cast(x, to),
    "Concat": lambda *parts, axis: tf.concat(parts, axis),
    "CumSum": tf.cumsum,
    "Div": tf.realdiv,
    "Equal": tf.equal,
    "Expand": tf.broadcast_to,
    "Fingerprint": lambda x: tf.bitcast(tf.fingerprint(tf.as_string(x)), tf.int64),
    "Gather": tf.gather,
    "Greater": tf.greater,
    "Less": tf.less,
    "Max": tf.maximum,
    "Mod": tf.math.floormod,
    "Mul": tf.multiply,
    "Not": tf.logical_not,
    "Pad": lambda x, pads: tf.pad(x, tf.transpose(tf.reshape(pads, [2, -1]))),
    "Quotient": tf.truncatediv,
    "Range": tf.range,
    "ReduceSum": lambda x, axes, keepdims: tf.reduce_sum(x, axes, bool(keepdims)),
    "Reshape": lambda x, shape, allowzero: tf.reshape(x, shape),
    "Shape": lambda x: tf.shape(x, tf.int64),
    "Slice": tf.strided_slice,
    "Sqrt": tf.sqrt,
    "Sub": tf.subtract,
    "SumRows": _sum_rows,
    "Tally": lambda weights, ids, depth: tf.raw_ops.DenseBincount(
        input=ids, size=tf.constant(depth, tf.int64), weights=weights
    ),
    "Transpose": tf.transpose,
    "Unsqueeze": tf.expand_dims,
    "Where": tf.where,
}


class TensorFlow:
    """The backend that adds operators to TensorFlow's default graph."""

    def constant(self, array: Array) -> Any:
        return stored(array)

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> Any:
        return _IN_TENSORFLOW[operator](*inputs, **attributes)


class Onnx:
    """The backend that adds operators to a `GraphProto`, at opset 18."""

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
            case "AddUp":
                values, places, count = inputs
                shape = self.apply("Concat", count, self.apply("Shape", values, start=1), axis=0)
                places = self.apply("Unsqueeze", places, self._vector(1))
                zeros = self.apply("Expand", self.apply("CastLike", self._vector(0), values), shape)
                return self.apply("ScatterND", zeros, places, values, reduction="add")
            case "Cast":
                attributes["to"] = self._onnx.helper.np_dtype_to_tensor_dtype(
                    np.dtype(attributes["to"])
                )
            case "Fingerprint":
                return self._fingerprint(Value(self, inputs[0], "int64"))
            case "Quotient":
                operator = "Div"
            case "SumRows":
                table, ids, owners = inputs
                rows, count = self.apply("Gather", table, ids), self._vector(attributes["count"])
                sums = self.apply("AddUp", rows, owners, count)
                return self.apply("Transpose", sums, perm=(1, 0, 2))
            case "Tally":
                weights, ids = inputs
                depth = self._vector(attributes["depth"])
                shape = self.apply("Concat", self.apply("Shape", ids, end=1), depth, axis=0)
                zeros = self.apply("ConstantOfShape", shape)
                return self.apply("ScatterElements", zeros, ids, weights, axis=1, reduction="add")
        output = next(self._names)
        name = f"{output}/{operator}"
        node = self._onnx.helper.make_node(operator, inputs, [output], name, **attributes)
        self._graph.node.append(node)
        return output

    def _vector(self, number: int) -> str:
        return self.constant(np.array([number], "int64"))

    def _fingerprint(self, ids: Value) -> str:
        """Hash ids by integer arithmetic, in a faster way if all of them are short.

        In TensorFlow this gains too little over printing the ids, and loses for long ones.
        """
        short, long = (self._branch(way, ids) for way in (hashes.of_short, hashes.of_any))
        return self.apply("If", hashes.are_short(ids).tensor, then_branch=short, else_branch=long)

    def _branch(self, build: Callable[[Value], Value], ids: Value) -> Any:
        outer, self._graph = self._graph, self._onnx.GraphProto(name=next(self._names))
        result = self._onnx.helper.make_tensor_value_info(
            build(ids).tensor, self._onnx.TensorProto.INT64, [None]
        )
        branch, self._graph = self._graph, outer
        branch.output.append(result)
        return branch
