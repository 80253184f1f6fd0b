"""Where tensortune keeps what it can make or fetch again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    given = os.environ.get("TENSORTUNE_CACHE_DIR")
    return Path(given) if given else user_cache_path("tensortune", appauthor=False)
