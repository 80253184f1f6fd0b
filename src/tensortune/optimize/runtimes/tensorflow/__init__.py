"""TensorFlow, which runs SavedModels and frozen graphs."""

from tensortune.optimize.runtimes.spec import RuntimeSpec

RUNTIME = RuntimeSpec(
    "tensorflow", ("saved_model", "graphdef"), ("tensorflow",), f"{__name__}.loader"
)
