"""The import hook that attaches each probe once its framework has been imported.

Until then nothing else is imported, so a user's own `json.py` or `queue.py` still comes first.
"""

from __future__ import annotations

import os
import sys

from .layout import GROWTH, RECOMPILE, RETRACE, STARTED, STEP, WAIT
from .tracebacks import hide_frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PROBES = {
    "tensorflow": {"tf_functions": RETRACE, "tf_sessions": GROWTH, "tf_data": WAIT, "steps": STEP},
    "torch": {"torch_jit": RETRACE, "torch_data": WAIT, "steps": STEP},
    "torch._dynamo": {"torch_compile": RECOMPILE},
}
"""The modules of this package that watch each library, and the kind of event that they count."""


class Watcher:
    """An import finder that finds nothing itself, but wraps the loaders of the frameworks."""

    def __init__(self, records: str) -> None:
        self.records = records
        self.folder = os.getcwd()
        self.waiting = set(PROBES)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.waiting:
            return None
        self.waiting.discard(name)  # Another finder may ask all finders in turn.
        try:
            finders = [each for each in sys.meta_path if hasattr(each, "find_spec")]
            specs = (finder.find_spec(name, path, target) for finder in finders)
            spec: Any = next(filter(None, specs), None)
        finally:
            self.waiting.add(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = Loader(spec, self)
        return spec

    def attach(self, library: str) -> None:
        self.waiting.discard(library)
        try:
            from .hooks import attach

            attach(library, PROBES[library], self.records, self.folder)
        except Exception:  # Without a record of the library, the report says "not measured".
            return


class Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: Any, watcher: Watcher) -> None:
        self._spec, self._loader, self._watcher = spec, spec.loader, watcher

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        self._spec.loader = module.__loader__ = self._loader
        try:
            self._loader.exec_module(module)
        except BaseException as error:
            hide_frame(error)
            raise
        self._watcher.attach(self._spec.name)


def start(records: str) -> None:
    """Install the hook. The probes will write into the folder `records`."""
    try:
        os.close(os.open(os.path.join(records, STARTED), os.O_CREAT | os.O_WRONLY))
        sys.meta_path.insert(0, Watcher(records))
    except OSError:  # The run has ended, and this is a child that outlived it.
        return
