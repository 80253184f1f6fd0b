"""Re-exports under another name."""

from .scale import halve as shrink
