"""Time `tensortune check --each`, and show that its memory does not grow with the projects.

Exits with 1 if it does.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from speed_usage import Usage, measure

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "digits"
SURVEY = [sys.executable, "-m", "tensortune", "check", ".", "--each", "--no-cache"]
MAX_GROWTH = 1.2


def surveyed(folder: Path, name: str) -> Usage:
    usage = measure(SURVEY, folder)
    print(f"{name}: {usage.wall:.1f} s, CPU {usage.cpu:.1f} s, {usage.memory / 1e6:.0f} MB")
    return usage


def of_copies(count: int) -> Usage:
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(count):
            shutil.copytree(EXAMPLE, Path(scratch, str(number)))
        return surveyed(Path(scratch), f"{count} copies of {EXAMPLE.name}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="real projects, one to a subfolder")
    parser.add_argument("--copies", type=int, default=1500, help="default: %(default)s")
    arguments = parser.parse_args()
    if arguments.folder:
        surveyed(arguments.folder, arguments.folder.name)
    few, many = of_copies(max(arguments.copies // 10, 1)), of_copies(arguments.copies)
    growth = many.memory / few.memory
    print(f"Ten times the projects take {growth:.2f} times the memory; at most {MAX_GROWTH}")
    return int(growth > MAX_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
