"""Write small TensorFlow.js graph models with seeded weights, in the converter's form."""

import base64
import json

import numpy as np

FLOATS = {"type": "DT_FLOAT"}


def _attribute(value):
    if isinstance(value, dict):
        return value
    if isinstance(value, list):
        items = [next(iter(_attribute(each).items())) for each in value]
        return {"list": {kind: [item for _, item in items] for kind, _ in items[:1]}}
    if isinstance(value, str):
        return {"s": base64.b64encode(value.encode()).decode()}
    return (
        {"b": value}
        if isinstance(value, bool)
        else {"f": value}
        if isinstance(value, float)
        else {"i": str(value)}
    )


class Net:
    def __init__(self, quantisation=None):
        self.nodes, self.weights, self.quantisation = [], {}, quantisation
        self.random = np.random.default_rng(0)

    def op(self, op, *inputs, **attributes):
        name = f"{op.strip('_')}_{len(self.nodes)}"
        inputs = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        attr = {key: _attribute(value) for key, value in ({"T": FLOATS} | attributes).items()}
        self.nodes.append({"name": name, "op": op, "input": inputs, "attr": attr})
        return name

    def input(self, *shape, name="x"):
        dims = {"dim": [{"size": str(size)} for size in shape]}
        attr = {"dtype": FLOATS, "shape": {"shape": dims}}
        self.nodes.append({"name": name, "op": "Placeholder", "attr": attr})
        return name

    def constant(self, values):
        values = np.asarray(values)
        name, is_float = f"weight_{len(self.weights)}", values.dtype.kind == "f"
        self.weights[name] = values.astype("float32" if is_float else "int32")
        dtype = FLOATS if is_float else {"type": "DT_INT32"}
        self.nodes.append({"name": name, "op": "Const", "attr": {"dtype": dtype}})
        return name

    def normal(self, *shape):
        return self.random.normal(0, 1 / np.sqrt(np.prod(shape[:-1])), shape)

    def conv(
        self, x, shape, stride=(1, 1), padding="SAME", dilation=(1, 1), fused=None, op="Conv2D"
    ):
        """`fused` is an activation, or an empty text for a bias alone."""
        width = shape[2] * shape[3] if "Depthwise" in op else shape[3]
        settings = {
            "strides": [1, *stride, 1],
            "dilations": [1, *dilation, 1],
            "data_format": "NHWC",
        }
        settings |= {"padding": padding}
        if not isinstance(padding, str):
            settings |= {"padding": "EXPLICIT", "explicit_paddings": [0, 0, *padding, 0, 0]}
        inputs = [x, self.normal(*shape) / (np.sqrt(1 / shape[2]) if "Depthwise" in op else 1)]
        if fused is not None:
            op = f"Fused{op}" if "Depthwise" in op else f"_Fused{op}"
            inputs += [self.normal(width) for _ in range(1 + (fused == "Prelu"))]
            settings |= {
                "fused_ops": ["BiasAdd", *filter(None, [fused])],
                "num_args": len(inputs) - 2,
            }
        return self.op(op, *inputs, **settings)

    def depthwise(self, x, shape, **settings):
        return self.conv(x, shape, op="DepthwiseConv2dNative", **settings)

    def dense(self, x, rows, columns):
        weights = self.normal(rows, columns), self.normal(columns)
        return self.op("_FusedMatMul", x, *weights, fused_ops=["BiasAdd"], num_args=1)

    def batch_norm(self, x, width):
        parts = [*(self.normal(width) for _ in range(3)), self.random.uniform(0.5, 2, width)]
        return self.op("FusedBatchNormV3", x, *parts, epsilon=0.001, is_training=False)

    def pool(self, op, x, size, stride, padding):
        return self.op(op, x, ksize=[1, *size, 1], strides=[1, *stride, 1], padding=padding)

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        stored = {name: self._stored(values) for name, values in self.weights.items()}
        (folder / "weights.bin").write_bytes(
            b"".join(held.tobytes() for held, _ in stored.values())
        )
        entries = [
            {"name": name, "shape": values.shape, "dtype": values.dtype.name, **stored[name][1]}
            for name, values in self.weights.items()
        ]
        model = {"format": "graph-model", "modelTopology": {"node": self.nodes, "versions": {}}}
        model["weightsManifest"] = [{"paths": ["weights.bin"], "weights": entries}]
        (folder / "model.json").write_text(json.dumps(model))
        return folder / "model.json"

    def _stored(self, values):
        if not self.quantisation or values.dtype.kind != "f":
            return values, {}
        form = {"dtype": self.quantisation, "original_dtype": "float32"}
        if self.quantisation == "float16":
            return values.astype("float16"), {"quantization": form}
        least, scale = float(values.min()), float(np.ptp(values)) / 255 or 1.0
        held = np.round((values - least) / scale).astype("uint8")
        return held, {"quantization": form | {"min": least, "scale": scale}}


def residual(net):
    """As ResNet: a padded stem, unfused batch normalisation, shortcuts and a softmax."""
    x = net.op("Pad", net.input(-1, 33, 31, 3), [[0, 0], [3, 3], [3, 3], [0, 0]])
    x = net.op("Relu", net.batch_norm(net.conv(x, (7, 7, 3, 10), (2, 2), "VALID"), 10))
    x = net.pool(
        "MaxPool", net.op("Pad", x, [[0, 0], [1, 1], [1, 1], [0, 0]]), (3, 3), (2, 2), "VALID"
    )
    for before, width, stride in ((10, 10, 1), (10, 22, 2), (22, 22, 1)):
        y = net.conv(x, (3, 3, before, width), (stride, stride), fused="Relu")
        y = net.batch_norm(net.conv(y, (3, 3, width, width)), width)
        x = net.conv(x, (1, 1, before, width), (2, 2), fused="") if stride > 1 else x
        x = net.op("Relu", net.op("AddV2", x, y))
    return net.op("Softmax", net.dense(net.op("Mean", x, [1, 2], keep_dims=False), 22, 7))


def pyramid(net):
    """As EfficientNet below a U-Net: swish, squeeze and excitation, a flattened second output."""
    x = net.conv(net.op("Mul", net.input(-1, 20, 24, 3), 0.5), (3, 3, 3, 8), fused="")
    skip = net.op("Mul", x, net.op("Sigmoid", x))
    x = net.depthwise(
        net.conv(skip, (1, 1, 8, 18), fused="Relu6"), (5, 5, 18, 1), stride=(2, 2), fused=""
    )
    gate = net.op("Reshape", net.op("Mean", x, [1, 2], keep_dims=False), [-1, 1, 1, 18])
    gate = net.conv(net.conv(gate, (1, 1, 18, 5), fused="Relu"), (1, 1, 5, 18), fused="Sigmoid")
    x = net.op("Mul", x, gate)
    net.dense(net.op("Reshape", x, [-1, 10 * 12 * 18]), 10 * 12 * 18, 3)
    wide = net.op("ResizeBilinear", x, [20, 24], half_pixel_centers=True, align_corners=False)
    return net.conv(net.op("ConcatV2", wide, skip, 3, N=2), (3, 3, 26, 2), fused="")
