"""Re-exports the epoch runner."""

from .steps import run_epoch, run_epoch_converted
