"""Derive the checker's catalogue of graph-building calls from the installed TensorFlow.

Usage: python tools/derive_catalogue.py [--output FILE]
"""

import argparse
import json
import logging
import warnings
from collections.abc import Mapping
from pathlib import Path

from catalogue.internal_names import internal_names
from catalogue.ops import derive_ops
from catalogue.public_api import version_1_api, version_2_api
from catalogue.versions import version_markers

CHECKER = Path(__file__).parents[1] / "src" / "tensortune" / "checker"
COMMITTED = CHECKER / "frameworks" / "tensorflow" / "catalogue.json"


def derive() -> dict[str, Mapping[str, object]]:
    apis = version_1_api(), version_2_api()
    ops = derive_ops(apis)
    aliases = {alias: op.name for op in ops for alias in op.aliases if alias != op.name}
    return {
        "aliases": dict(sorted(aliases.items())),
        "internal": internal_names(apis, ops),
        "ops": {op.name: " ".join(sorted(op.flags)) for op in ops},
        "versions": version_markers(*apis),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=COMMITTED)
    output = parser.parse_args().output
    # Probing calls deprecated functions, with arguments that make little sense.
    warnings.simplefilter("ignore")
    logging.getLogger("tensorflow").disabled = True
    sections = derive()
    output.write_text(json.dumps(sections, indent=0) + "\n", encoding="utf-8")
    print(", ".join(f"{name}: {len(section)}" for name, section in sections.items()))


if __name__ == "__main__":
    main()
