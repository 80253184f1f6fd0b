"""Start the probes. Python imports this module at start-up, from the `PYTHONPATH` of a run.

The program's children inherit that path, whichever Python they are, so any release must parse this.
"""

import os
import sys

_folder = os.path.dirname(os.path.abspath(__file__))
_records = os.environ.get("TENSORTUNE_RECORDS")
if _records and sys.version_info[:2] >= (3, 7):
    __import__("tensortune_probes.import_hook").import_hook.start(_records)

sys.path[:] = [_entry for _entry in sys.path if os.path.abspath(_entry) != _folder]

# Give way to the module of this name that Python would have imported.
_this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as _error:
    sys.modules[__name__] = _this
    if getattr(_error, "name", __name__) != __name__:
        raise
