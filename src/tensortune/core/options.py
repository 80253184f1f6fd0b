"""The values that the options and settings of `check` may have."""

from tensortune.core.results.check import Level

LEVELS = {"warning": Level.WARNING, "note": Level.NOTE, "all": Level.DISMISSED}
FAILING_LEVELS = ("warning", "note")
FORMATS = ("text", "concise", "json", "sarif", "github", "html")
