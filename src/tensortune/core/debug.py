"""`--debug`. It is an environment variable, so that child processes and probes see it too."""

import os
import traceback

VARIABLE = "TENSORTUNE_DEBUG"


def is_debugging() -> bool:
    return bool(os.environ.get(VARIABLE))


def print_traceback() -> None:
    """Print the exception that is being handled to standard error, if `--debug` was given."""
    if is_debugging():
        traceback.print_exc()
