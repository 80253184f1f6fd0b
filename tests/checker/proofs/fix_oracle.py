"""Run a program on the real frameworks in this process; record what it prints and its work."""

import contextlib
import importlib
import random
import runpy
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from fix_programs import MAIN
from harness import write

GRAPH_MODE = "disable_eager_execution"
ROUNDING = 16
"""In units of the last place. Vector and scalar kernels of `exp` and its like differ by a few."""


@dataclass(eq=False)
class Printed:
    """A tensor, array or float. Only floats may differ, and only by rounding."""

    kind: str
    values: object

    def __eq__(self, other):
        import numpy as np

        if not isinstance(other, Printed):
            return False
        ours, theirs = self.values, other.values
        if (self.kind, ours.dtype, ours.shape) != (other.kind, theirs.dtype, theirs.shape):
            return False
        if ours.dtype.kind != "f":
            return np.array_equal(ours, theirs)
        error = ROUNDING * np.finfo(ours.dtype).eps
        return np.allclose(ours, theirs, rtol=error, atol=error, equal_nan=True)


@dataclass
class Run:
    output: list = field(default_factory=list)
    error: Exception | None = None
    ops: int = 0
    """Those run eagerly, and the nodes added to graphs."""
    traces: int = 0
    steps: list[tuple[str, bool]] = field(default_factory=list)
    """The datasets' `map`, `interleave` and `batch` calls, and whether each is parallel."""

    def waste(self, code):
        """Measure what a core rule is about. The others' gains are shown by their benchmarks."""
        names = [name for name, _ in self.steps]
        early_maps = [names[at:].count("batch") for at, name in enumerate(names) if name == "map"]
        return {
            "TT101": self.ops,
            "TT201": sum(early_maps),
            "TT202": sum(name != "batch" and not is_parallel for name, is_parallel in self.steps),
            "TT301": self.traces,
            "TT302": self.traces,
        }.get(code)


def run(files):
    """Run `main.py`. Each run has its own folder, as AutoGraph remembers source by path."""
    import numpy as np
    import tensorflow as tf

    result = Run()

    @tf.autograph.experimental.do_not_convert
    def record(*values):
        result.output.append([_printed(value) for value in values])

    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        write(files, folder)
        stack.enter_context(contextlib.chdir(folder))
        stack.enter_context(mock.patch.object(sys, "path", [folder, *sys.path]))
        for name in files:
            stack.callback(sys.modules.pop, Path(name).stem, None)
        stack.callback(tf.random.set_seed, None)
        tf.random.set_seed(None)
        random.seed(0)
        np.random.seed(0)
        if any("torch" in text for text in files.values()):
            importlib.import_module("torch").manual_seed(0)
        if GRAPH_MODE in files[MAIN]:  # The real switch would outlast the program.
            stack.enter_context(mock.patch(f"tensorflow.compat.v1.{GRAPH_MODE}"))
            stack.enter_context(tf.Graph().as_default())
        _count_work(stack, result)
        try:
            runpy.run_path(str(Path(folder, MAIN)), {"print": record}, "__main__")
        except Exception as error:
            result.error = error
    return result


def output_of(files):
    result = run(files)
    if result.error:
        raise result.error
    assert result.output
    return result.output


def _count_work(stack, result):
    import tensorflow as tf
    from tensorflow.python.eager.polymorphic_function import tracing_compilation
    from tensorflow.python.framework import op_callbacks

    def count_op(*_, **__):
        result.ops += 1

    def spy(owner, name, note):
        real = getattr(owner, name)

        def wrapper(*arguments, **options):
            note(name, options)
            return real(*arguments, **options)

        # `do_not_convert` would turn AutoGraph off for the program's own functions too.
        wrapper.autograph_info__ = None
        stack.enter_context(mock.patch.object(owner, name, wrapper))

    def note_trace(*_):
        result.traces += 1

    def note_step(name, options):
        result.steps.append((name, options.get("num_parallel_calls") is not None))

    op_callbacks.add_op_callback(count_op)
    stack.callback(op_callbacks.remove_op_callback, count_op)
    spy(tracing_compilation, "_create_concrete_function", note_trace)
    for name in ("map", "interleave", "batch"):
        spy(tf.data.Dataset, name, note_step)
    spy(tf.compat.v1.data.Dataset, "map", note_step)


def _printed(value):
    import numpy as np
    import tensorflow as tf

    if isinstance(value, dict):
        return {key: _printed(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [type(value).__name__, *map(_printed, value)]
    if isinstance(value, tf.RaggedTensor):
        return ["ragged", _printed(value.flat_values), _printed(value.nested_row_splits)]
    if isinstance(value, tf.SparseTensor):
        return ["sparse", _printed([value.indices, value.values, value.dense_shape])]
    if tf.is_symbolic_tensor(value):
        return f"symbolic {value.dtype} {value.shape}"
    if isinstance(value, tf.Tensor | tf.Variable):
        return Printed("tensor", np.array(value.numpy()))
    if "torch" in sys.modules and sys.modules["torch"].is_tensor(value):
        return Printed(f"torch {value.requires_grad}", value.detach().numpy().copy())
    if isinstance(value, np.ndarray | np.generic | float):
        return Printed(type(value).__name__, np.array(value))
    return repr(value)
