"""Runs `model.onnx` in Triton's Python backend, in place of its onnxruntime backend."""

import json
import os
from pathlib import Path

import numpy as np
import triton_python_backend_utils as triton


class TritonPythonModel:
    def initialize(self, arguments):
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        config = json.loads(arguments["model_config"])
        self.merges = config["max_batch_size"] > 0
        self.inputs, self.outputs = ([p["name"] for p in config[k]] for k in ("input", "output"))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(
            config["parameters"]["intra_op_thread_count"]["string_value"]
        )
        self.session = onnxruntime.InferenceSession(Path(__file__).with_name("model.onnx"), options)

    def execute(self, requests):
        parts = {
            name: [triton.get_input_tensor_by_name(each, name).as_numpy() for each in requests]
            for name in self.inputs
        }
        results = self.session.run(self.outputs, {n: np.concatenate(p) for n, p in parts.items()})
        ends = np.cumsum([len(part) for part in parts[self.inputs[0]]])[:-1] if self.merges else []
        pieces = zip(*(np.split(result, ends) for result in results), strict=True)
        return [
            triton.InferenceResponse(list(map(triton.Tensor, self.outputs, own))) for own in pieces
        ]
