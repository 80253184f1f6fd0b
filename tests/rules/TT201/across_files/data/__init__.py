"""Re-exports everything."""

from .source import *
