"""TensorFlow.js on WebGL, in a headless Chromium."""

from tensortune.optimize.runtimes.spec import RuntimeSpec

RUNTIME = RuntimeSpec("tfjs", ("tfjs",), (), f"{__name__}.loader", in_browser=True)
