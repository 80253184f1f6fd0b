"""Keep a report from overwriting source, settings or a baseline."""

from pathlib import Path

from tensortune.checker.engine.baseline import is_baseline
from tensortune.checker.engine.settings import FILE
from tensortune.checker.frontend.source import SUFFIXES
from tensortune.core.errors import UsageError


def refuse_to_overwrite(flag: str, path: Path, baselines: tuple[Path, ...] = ()) -> None:
    """Raise `UsageError` if a flag's path names a file that a check reads.

    Mostly, a path to be checked has followed the bare flag, as in `check --output train.py`.
    """
    names = [path.name.lower(), path.resolve().name.lower()]
    if any(name.endswith(SUFFIXES) or name == FILE for name in names):
        kind = "the settings" if FILE in names else "Python source"
    elif flag == "output" and (path.resolve() in map(Path.resolve, baselines) or is_baseline(path)):
        kind = "a baseline"
    else:
        return
    raise UsageError(f"--{flag}: {path} is {kind}, which a report would overwrite.")
