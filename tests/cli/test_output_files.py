"""A report, a patch or a baseline replaces the old file whole, or not at all."""

import errno
import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import FAST_MAP, SLOW_MAP, invoke, run_process, write

from tensortune.core.errors import UsageError
from tensortune.core.files import write_output

resource = pytest.importorskip("resource", reason="needs POSIX files")
pytestmark = pytest.mark.usefixtures("folder")

JSON_TO = ["check", "--no-cache", "--format", "json", "-o"]
FULL_AT = len(FAST_MAP) // 2


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (FULL_AT, FULL_AT))


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    "arguments",
    [["-o", "old"], ["--diff", "-o", "old"], ["--write-baseline", "old"]],
    ids=" ".join,
)
@pytest.mark.parametrize("has_old", [True, False])
def test_failed_write_changes_nothing(arguments, has_old):
    write({"a.py": SLOW_MAP})
    if has_old:
        invoke("check", *arguments)
    before = contents()
    process = run_process("check", "--no-cache", *arguments, preexec_fn=fill_the_disk)
    assert (process.returncode, contents()) == (2, before)
    assert b"Cannot write old: File too large" in process.stderr


def test_failed_fix_changes_nothing():
    write({"a.py": SLOW_MAP})
    process = run_process("check", "--no-cache", "--fix", preexec_fn=fill_the_disk)
    assert (process.returncode, contents()) == (2, {"a.py": SLOW_MAP.encode()})


def test_interrupted_write_changes_nothing():
    def pieces():
        yield b"half" * 10_000
        assert Path("report").read_text() == "old"
        raise KeyboardInterrupt

    write({"report": "old"})
    with pytest.raises(KeyboardInterrupt):
        write_output(Path("report"), pieces())
    assert contents() == {"report": b"old"}


def test_link_and_mode_stay_and_the_time_is_new():
    write({"kept/report": "old"})
    os.chmod("kept/report", 0o640)
    os.utime("kept/report", (1, 1))
    os.symlink("kept/report", "link")
    write_output(Path("link"), [])
    status = os.stat("kept/report")
    assert (os.path.islink("link"), stat.S_IMODE(status.st_mode)) == (True, 0o640)
    assert (status.st_size, status.st_mtime > 1) == (0, True)


def test_link_to_nothing_is_followed_and_a_loop_is_an_error():
    os.symlink("report", "link")
    write_output(Path("link"), [b"new"])
    assert Path("report").read_text() == "new"
    os.symlink("loop", "loop")
    with pytest.raises(UsageError, match="Cannot write loop"):
        write_output(Path("loop"), [b"new"])


def test_named_pipe_is_written_in_place():
    os.mkfifo("pipe")
    with ThreadPoolExecutor(1) as pool:
        read = pool.submit(Path("pipe").read_bytes)
        invoke(*JSON_TO, "pipe")
        assert json.loads(read.result())["version"] == 1
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_standard_output_by_name(name):
    os.symlink("/dev/stdout", "link")
    piped = run_process(*JSON_TO, name).stdout
    with open("redirected", "w+b") as file:
        run_process(*JSON_TO, name, stdout=file)
        assert file.read() == piped
    assert json.loads(piped)["version"] == 1


def test_mounted_file_is_written_in_place(monkeypatch):
    def replace(source, target):
        raise OSError(errno.EBUSY, "Device or resource busy")

    write({"report": "old"})
    monkeypatch.setattr(os, "replace", replace)
    write_output(Path("report"), [b"new"])
    assert contents() == {"report": b"new"}


def test_file_in_a_read_only_folder_is_written_in_place(monkeypatch):
    write({"report": "old"})
    before = os.stat("report").st_ino
    # Permissions would not stop a superuser.
    monkeypatch.setattr(os, "access", lambda path, mode: not os.path.isdir(path))
    write_output(Path("report"), [b"new"])
    assert (contents(), os.stat("report").st_ino) == ({"report": b"new"}, before)
