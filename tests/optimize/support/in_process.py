"""Verify as `compare` does, but in this process and without timing, which takes milliseconds."""

import importlib
import time
from pathlib import Path
from unittest import mock

import numpy as np

from tensortune.core.errors import UsageError
from tensortune.core.process.worker import QUIET, ChildError
from tensortune.optimize import compare, evaluation
from tensortune.optimize.candidates import worker
from tensortune.optimize.runtimes.client import Runner
from tensortune.optimize.types import Options


class LocalChild:
    """Holds one model, or builds."""

    def call(self, module, function, *arguments, seconds=None):
        try:
            if function == "load":
                self.loaded = importlib.import_module(arguments[0]).load(*arguments[1:])
                return self.loaded.runtime, 0
            if function == "run":
                start = time.perf_counter()
                outputs = list(map(np.asarray, self.loaded.bind(*arguments)()))
                return outputs, time.perf_counter() - start
            return getattr(importlib.import_module(module), function)(*arguments)
        except UsageError:
            raise
        except Exception as error:
            raise ChildError(f"{type(error).__name__}: {error}") from error

    def close(self):
        pass


def verified(first, second, **options):
    """Return the comparison, of which the second trial is the second model's."""
    with (
        mock.patch.dict("os.environ", ORT_DISABLE_TELEMETRY=QUIET["ORT_DISABLE_TELEMETRY"]),
        mock.patch(f"{Runner.__module__}.Child", lambda *_: LocalChild()),
        mock.patch.object(worker, "Child", LocalChild),
        mock.patch.object(evaluation.Evaluation, "time"),
    ):
        request = Options(threads=1, **options)
        return compare.compare(Path(first), Path(second), request, lambda message: None)


def verdict(first, second, **options):
    return verified(first, second, **options).trials[1]
