"""What is on disk, and what still runs, when a command ends."""

import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

from tensortune.optimize.output_dir import copy_model, publish
from tensortune.optimize.types import Artifact

PARENT = """
from tensortune.core.process.worker import Child
Child().call("builtins", "exec", "import os, time; os.open('pipe', os.O_WRONLY); time.sleep(100)")
"""


def test_busy_child_ends_and_tidies_up_when_its_parent_is_killed(folder):
    (folder / "tmp").mkdir()
    os.mkfifo("pipe")
    environment = {**os.environ, "TMPDIR": str(folder / "tmp")}
    command = [sys.executable, "-c", PARENT]
    with subprocess.Popen(command, env=environment) as parent, open("pipe") as pipe:
        parent.kill()
        assert select.select([pipe], [], [], 30)[0], "The child still holds the pipe."
    assert os.listdir("tmp") == []


def test_copy_of_the_original_follows_linked_folders(folder):
    for name in ("model", "store"):
        Path(name).mkdir()
    Path("store/weights").write_text("values")
    Path("model/variables").symlink_to("../store")
    copy_model(Artifact(Path("model"), "saved_model", {}, (), {}, ()), Path("out"))
    assert Path("out/variables/weights").read_text() == "values"
    assert not Path("out/variables").is_symlink()


def test_interrupted_move_leaves_the_folder_empty(folder, monkeypatch):
    for name in ("finished/a", "finished/b", "out"):
        Path(name).mkdir(parents=True)

    def rename(source, target):
        if source == Path("finished/b"):
            raise KeyboardInterrupt
        os.rename(source, target)

    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(KeyboardInterrupt):
        publish(Path("finished"), Path("out"))
    assert os.listdir("out") == []
