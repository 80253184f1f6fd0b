"""Time `tensortune check` on a corpus, beside a bare parse, pyflakes and ruff.

Exits with 1 if a target is missed. The targets are meant for the pinned corpus: on a small folder,
starting the process outweighs the work.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import NamedTuple

from speed_usage import Usage, cpu_in_turns, measure

HERE = Path(__file__).resolve().parent
CACHED = [sys.executable, "-m", "tensortune", "check", "."]
CHECK = [*CACHED, "--no-cache"]
PARSE, ONE_WORKER, TWO_WORKERS = "ast.parse", "tensortune --jobs 1", "tensortune --jobs 2"
COMMANDS = {
    PARSE: [sys.executable, str(HERE / "speed_parse.py")],
    ONE_WORKER: [*CHECK, "--jobs", "1"],
    TWO_WORKERS: [*CHECK, "--jobs", "2"],
    "pyflakes": [sys.executable, "-m", "pyflakes", "."],
    "ruff": [sys.executable, "-m", "ruff", "check", "--no-cache", "--isolated", "."],
}
COPIES, MAX_CPU, MAX_MEGABYTES = 10, 4, 1000
LIBRARIES = ("transformers", "torch", "keras")
ROW = "{:<20} {:>7} {:>7} {:>8} {:>10} {:>11}"
Rounds = list[dict[str, Usage]]


class Target(NamedTuple):
    name: str
    measured: float
    limit: float


def download(folder: Path) -> None:
    """Unpack the pinned wheels as source. Nothing is installed or run."""
    with tempfile.TemporaryDirectory() as wheels:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--dest", wheels]
        only_wheels = ["--no-deps", "--only-binary", ":all:", "--ignore-requires-python"]
        if subprocess.call([*pip, *only_wheels, "--requirement", str(HERE / "corpus.txt")]):
            sys.exit("The download failed; pip's message above says why.")
        for wheel in Path(wheels).glob("*.whl"):
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(folder / wheel.name.partition("-")[0])


def copy_sources(source: Path, copy: Path) -> None:
    for path in source.rglob("*.py"):
        target = copy / path.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)


def interleaved(runs: dict[str, tuple[list[str], Path]], count: int) -> Rounds:
    """Run everything once a round, so that a slow spell of the machine hits all alike."""
    return [{name: measure(*run) for name, run in runs.items()} for _ in range(count)]


def ratio(rounds: Rounds, name: str, base: str, figure: str) -> float:
    return median(getattr(each[name], figure) / getattr(each[base], figure) for each in rounds)


def peak_megabytes(rounds: Rounds, *names: str) -> float:
    return max(each[name].memory for each in rounds for name in names) / 1e6


def print_table(rounds: Rounds) -> None:
    base = next(iter(rounds[0]))
    print(ROW.format("", "CPU s", "wall s", "peak MB", "CPU ratio", "wall ratio"))
    for name in rounds[0]:
        cpu, wall, _ = map(median, zip(*(each[name] for each in rounds), strict=True))
        ratios = [f"{ratio(rounds, name, base, figure):.2f}x" for figure in ("cpu", "wall")]
        memory = f"{peak_megabytes(rounds, name):.0f}"
        print(ROW.format(name, f"{cpu:.2f}", f"{wall:.2f}", memory, *ratios))
    print(flush=True)


def ratio_in_turns(folder: Path, count: int) -> float:
    pair = [COMMANDS[PARSE], COMMANDS[ONE_WORKER]]
    in_turns = [cpu_in_turns(pair, [1, MAX_CPU], folder) for _ in range(count)]
    ratios = sorted(check / parse for parse, check in in_turns)
    print("One worker in turns with the parse:", *(f"{each:.2f}x" for each in ratios), "\n")
    return median(ratios)


def on_library(source: Path, scratch: Path, count: int) -> list[Target]:
    """A library is one connected part, so it has the longest searches and takes most memory."""
    copy_sources(source, scratch / source.name)
    print(f"{source.name}: {len(list(scratch.rglob('*.py'))):,} files", flush=True)
    megabytes = measure(COMMANDS[ONE_WORKER], scratch).memory / 1e6
    return [
        Target(f"{source.name}, CPU / parse", ratio_in_turns(scratch, count), MAX_CPU),
        Target(f"{source.name}, memory, MB", megabytes, MAX_MEGABYTES),
    ]


def installed_sources() -> list[Path]:
    """Return the folders of those `LIBRARIES` that are installed, without importing them."""
    specs = filter(None, map(find_spec, LIBRARIES))
    return [Path(spec.origin).parent for spec in specs if spec.origin]


def against_peers(corpus: Path, scratch: Path, count: int) -> list[Target]:
    # In a copy, no project or .gitignore around the corpus changes what each tool reads.
    copy_sources(corpus, scratch)
    sources = [path.read_bytes() for path in scratch.rglob("*.py")]
    lines = sum(source.count(b"\n") for source in sources)
    print(f"{len(sources):,} files, {lines:,} lines; medians of {count} rounds", flush=True)
    del sources  # A child's peak memory starts at its parent's.
    rounds = interleaved({name: (command, scratch) for name, command in COMMANDS.items()}, count)
    print_table(rounds)
    return [
        Target("one worker, CPU / parse", ratio_in_turns(scratch, count), MAX_CPU),
        Target("two workers, wall / parse", ratio(rounds, TWO_WORKERS, PARSE, "wall"), 1.7),
        Target("peak memory, MB", peak_megabytes(rounds, ONE_WORKER, TWO_WORKERS), MAX_MEGABYTES),
    ]


def with_cache(corpus: Path, cache: Path, count: int) -> list[Target]:
    """An edit has its whole part judged again, so it goes to the largest project."""
    os.environ["TENSORTUNE_CACHE_DIR"] = str(cache)
    edited = file_to_edit(corpus)
    print(f"With the cache, on one worker; the edit is to {edited.relative_to(corpus)}", flush=True)
    command, rounds = [*CACHED, "--jobs", "1"], []
    for number in range(count):
        shutil.rmtree(cache, ignore_errors=True)
        usages = {PARSE: measure(COMMANDS[PARSE], corpus), "first run": measure(command, corpus)}
        usages["unchanged"] = measure(command, corpus)
        with edited.open("a") as file:
            file.write(f"\nEDITED = {number}\n")
        rounds.append(usages | {"after one edit": measure(command, corpus)})
    print_table(rounds)
    return [
        Target("unchanged, wall / parse", ratio(rounds, "unchanged", PARSE, "wall"), 0.25),
        Target("one edit, wall / parse", ratio(rounds, "after one edit", PARSE, "wall"), 0.75),
    ]


def file_to_edit(corpus: Path) -> Path:
    """Return the largest file that names TensorFlow, in the project with most such code."""
    sizes: dict[str, dict[Path, int]] = {}
    for path in corpus.rglob("*.py"):
        if b"import tensorflow" in (source := path.read_bytes()):
            sizes.setdefault(path.relative_to(corpus).parts[0], {})[path] = len(source)
    files = max(sizes.values(), key=lambda each: sum(each.values()))
    return max(files, key=files.__getitem__)


def scaling(project: Path, scratch: Path, count: int) -> Target:
    print(f"Copies of {project.name}, on one worker", flush=True)
    sizes = {"1 copy": 1, f"{COPIES} copies": COPIES}
    for name, copies in sizes.items():
        for number in range(copies):
            copy_sources(project, scratch / name / f"copy{number}")
    rounds = interleaved({name: (COMMANDS[ONE_WORKER], scratch / name) for name in sizes}, count)
    print_table(rounds)
    one, many = sizes
    return Target(f"{many}, CPU / {one}", ratio(rounds, many, one, "cpu"), 1.2 * COPIES)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="FOLDER", help="projects, one to a subfolder")
    parser.add_argument(
        "--download", action="store_true", help="only unpack the pinned corpus into FOLDER"
    )
    parser.add_argument("--rounds", type=int, default=3, help="default: %(default)s")
    parser.add_argument(
        "--scale",
        default="tf_agents",
        metavar="SUBFOLDER",
        help="the project to copy ten times; `.` is all of FOLDER (default: %(default)s)",
    )
    parser.add_argument(
        "--libraries",
        nargs="*",
        type=Path,
        metavar="PACKAGE",
        help=f"also time these folders; without any, the installed {', '.join(LIBRARIES)}",
    )
    arguments = parser.parse_args()
    if arguments.download:
        download(arguments.corpus)
        return 0
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    project = (arguments.corpus / arguments.scale).resolve()
    if not any(project.rglob("*.py")):
        parser.error(f"{project} holds no Python files; see --download and --scale")

    with tempfile.TemporaryDirectory() as scratch:
        targets = against_peers(arguments.corpus, Path(scratch, "corpus"), arguments.rounds)
        targets += with_cache(Path(scratch, "corpus"), Path(scratch, "cache"), arguments.rounds)
        targets.append(scaling(project, Path(scratch, "copies"), arguments.rounds))
        if arguments.libraries is not None:
            for number, source in enumerate(arguments.libraries or installed_sources()):
                targets += on_library(source, Path(scratch, str(number)), arguments.rounds)
    for name, measured, limit in targets:
        verdict = "ok" if measured <= limit else "target missed"
        print(f"{name:<28} {measured:>8.2f}  at most {limit:<6g} {verdict}")
    return 0 if all(measured <= limit for _, measured, limit in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
