"""The cache saves work, and never changes a result."""

import os
import random
import subprocess
from pathlib import Path

import pytest
from harness import COMMAND, LOOP, SLOW_MAP, STEP, WARNING, example_files, notebook, write
from hypothesis import given
from hypothesis import strategies as st

from tensortune.checker.engine import cache, diagnostics, incremental, loader
from tensortune.checker.engine.run import check

pytestmark = pytest.mark.usefixtures("folder")

READS = "import tensorflow as tf\ntf.data.Dataset.list_files('*').map(tf.io.read_file)\n"
CONTENTS = {
    "steps.py": [STEP, STEP.replace("@tf.function\n", ""), "\n\n" + STEP, "def (", b"\xff"],
    "lib/steps.py": [STEP, "def step(n): pass\n"],
    "lib/__init__.py": ["", "from .steps import step\n"],
    "train.py": ["from steps import step\n" + LOOP, "from lib import step\n" + LOOP, SLOW_MAP],
    "other/data.py": [READS, READS + "# tensortune: ignore-file[TT202]\n", SLOW_MAP],
    "other/look.ipynb": [notebook("from steps import step", LOOP), notebook(READS), "{"],
    "requirements.txt": ["tensorflow==1.15", "tensorflow==2.16"],
    "other/requirements.txt": ["tensorflow==2.3"],
    ".gitignore": ["lib", "steps.py"],
    "pyproject.toml": ["", "[tool.tensortune]\nselect = ['TT2']"],
    "other/pyproject.toml": [
        "[tool.tensortune]\ntensorflow-version = '2.16'",
        "[tool.tensortune]\ntensorflow-version = '1.15'",
        "[tool.tensortune]\nignore = ['TT302']",
        "[tool.tensortune]\nexclude = ['data.py']",
    ],
}
EDITS = st.sampled_from([(name, text) for name in CONTENTS for text in [None, *CONTENTS[name]]])
OPTIONS = st.sampled_from([{}, {}, {"ignore": ["TT302"]}, {"tensorflow_version": "2.16"}])


@given(
    st.lists(st.tuples(EDITS, OPTIONS, st.sampled_from([".", "other"])), min_size=3, max_size=12)
)
def test_cached_equals_uncached_under_random_edits(steps):
    write(
        {".git/HEAD": "", **{name: texts[0] for name, texts in CONTENTS.items()}, ".gitignore": ""}
    )
    for (name, text), options, path in steps:
        if text is None:
            Path(name).unlink(missing_ok=True)
        else:
            write({name: text})
            os.utime(name, (1, 1))  # Times prove nothing.
        assert check([path], **options) == check([path], no_cache=True, **options)


@pytest.fixture
def work(monkeypatch):
    """The files that were lowered, and those whose component was analysed."""
    done = {"lowered": [], "analysed": []}

    def lower(path, draft, real=loader._load_file):
        done["lowered"].append(path.name)
        return real(path, draft)

    def run_rules(task, real=incremental.run_rules):
        done["analysed"] += task.component
        return real(task)

    monkeypatch.setattr(loader, "_load_file", lower)
    monkeypatch.setattr(incremental, "run_rules", run_rules)

    def of_check(**options):
        done.update(lowered=[], analysed=[])
        check(["."], **options)
        return sorted(done["lowered"]), sorted(done["analysed"])

    return of_check


def test_only_what_an_edit_can_change_is_done_again(work, monkeypatch):
    write({"one/a.py": STEP, "one/b.py": "from a import step\n" + LOOP, "two/c.py": WARNING})
    everything = ["a.py", "b.py", "c.py"], ["one/a.py", "one/b.py", "two/c.py"]
    assert work() == everything
    assert work() == ([], [])
    write({"one/a.py": STEP + "x = 1\n"})
    assert work() == (["a.py"], ["one/a.py", "one/b.py"])
    assert work(no_cache=True) == everything
    monkeypatch.setattr(cache, "_tool", lambda: b"another release")
    assert work() == everything


def test_nothing_is_written_to_the_project_nor_with_no_cache(cache_folder):
    write({"a.py": WARNING})
    check(["."], no_cache=True)
    assert os.listdir(cache_folder) == []
    check(["."])
    assert os.listdir() == ["a.py"]
    assert os.listdir(cache_folder)


def flip_a_bit(path, chance):
    data = bytearray(path.read_bytes() or b"\0")
    data[chance.randrange(len(data))] ^= 1 << chance.randrange(8)
    path.write_bytes(data)


def turn_into_folder(path, chance):
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize(
    "damage",
    [
        *[flip_a_bit] * 5,
        lambda path, chance: path.write_bytes(path.read_bytes()[: chance.randrange(200)]),
        lambda path, chance: path.write_bytes(b""),
        lambda path, chance: path.write_bytes(min(path.parent.glob("*.*")).read_bytes()),
        turn_into_folder,
    ],
)
def test_damage_changes_nothing(damage, cache_folder, request):
    write(example_files())
    expected, chance = check(["."]), random.Random(request.node.name)
    for path in sorted(cache_folder.iterdir()):
        damage(path, chance)
    assert check(["."]) == check(["."]) == expected


def test_cache_that_cannot_be_written_changes_nothing(monkeypatch, cache_folder):
    write({"a.py": WARNING})
    expected = check(["."], no_cache=True)
    (cache_folder / "file").write_text("")
    monkeypatch.setenv("TENSORTUNE_CACHE_DIR", str(cache_folder / "file" / "below"))
    assert check(["."]) == expected


def test_runs_at_the_same_time_agree():
    write(example_files())
    commands = [[*COMMAND, "check", "--format=json", f"--select=TT{n % 3 + 1}"] for n in range(6)]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    outputs = [process.communicate()[0] for process in running]
    for command, output in zip(commands[:3], outputs, strict=False):
        assert output == subprocess.run(command, capture_output=True).stdout
    assert outputs[:3] == outputs[3:]
    assert check(["."]) == check(["."], no_cache=True)


def test_findings_made_while_a_file_changed_are_not_kept(monkeypatch):
    write({"a.py": WARNING})
    expected = check(["."], no_cache=True)
    with monkeypatch.context() as patch:
        patch.setattr(diagnostics, "read_bytes", lambda path: b"# Half saved.\n")
        check(["."])
    assert check(["."]) == expected


def test_old_entries_go_and_other_files_stay(cache_folder):
    write({"0" * 32 + ".results": "", "notes.txt": ""}, cache_folder)
    for path in cache_folder.iterdir():
        os.utime(path, (1, 1))
    write({"a.py": WARNING})
    check(["."])
    assert not (cache_folder / ("0" * 32 + ".results")).exists()
    assert (cache_folder / "notes.txt").exists()
