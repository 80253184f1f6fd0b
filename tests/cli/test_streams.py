"""What reaches terminals, pipes and files."""

import contextlib
import json
import os
import sys
from pathlib import Path

import pytest
from harness import STEP, WARNING, invoke, json_report, run_process, write

pytestmark = [
    pytest.mark.usefixtures("folder"),
    pytest.mark.skipif(os.name == "nt", reason="needs POSIX terminals and file names"),
]
ESCAPE = b"\x1b["


def on_terminal(stream, *arguments, env=None):
    """Return what the terminal showed with this one stream on it, and the finished process."""
    write({"a.py": WARNING})
    screen, terminal = os.openpty()
    process = run_process("check", *arguments, env=env, **{stream: terminal})
    os.close(terminal)
    shown = b""
    with open(screen, "rb", buffering=0) as reader, contextlib.suppress(OSError):
        while chunk := reader.read(4096):
            shown += chunk
    return shown, process


def test_colour_is_on_the_terminal_and_no_progress_in_the_pipe():
    shown, process = on_terminal("stdout")
    assert ESCAPE in shown
    assert process.stderr == b""


def test_progress_is_on_the_terminal_and_no_colour_in_the_pipe():
    shown, process = on_terminal("stderr")
    assert b"1 of 1" in shown
    assert shown.endswith(b"\r\x1b[K")
    assert b"TT302" in process.stdout
    assert ESCAPE not in process.stdout


@pytest.mark.parametrize("env", [{"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_colour_can_be_turned_off(env):
    shown, _ = on_terminal("stdout", env=env)
    assert b"TT302" in shown
    assert ESCAPE not in shown


def test_report_file_has_no_colour():
    on_terminal("stdout", "--output", "report.txt")
    assert Path("report.txt").read_text().startswith("a.py:6:5: warning TT302")


@pytest.mark.parametrize("form", ["text", "concise"])
def test_control_characters_stay_text(form):
    source = STEP + "for i in range(100):  # \x07\n    step(i)  # \x1b]0;x\x07 \u202e \u2028\n"
    write({"a\x1b[2J\n.py": source, "b\x1b[2J.py": b"\xff"})
    output = invoke("check", "--format", form).stdout
    assert r"a\x1b[2J\n.py:6:5" in output
    assert r"b\x1b[2J.py: skipped" in output
    assert output.replace("\n", "").isprintable()


def test_control_characters_in_errors_stay_text():
    assert r"a\x07\x1b[2J.py does not exist" in invoke("check", "a\x07\x1b[2J.py").stderr


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_narrow_encodings_lose_no_report(encoding):
    write({"训练.py": WARNING})
    env = {"PYTHONIOENCODING": encoding}
    text = run_process("check", env=env)
    assert (text.returncode, text.stderr) == (1, b"")
    assert text.stdout.decode("ascii").startswith(r"\u8bad\u7ec3.py:6:5")
    report = json.loads(run_process("check", "--format", "json", env=env).stdout.decode("ascii"))
    assert report["findings"][0]["path"] == "训练.py"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_file_name_that_is_not_utf_8():
    name = os.fsdecode(b"caf\xe9.py")
    write({name: WARNING})
    assert r"caf\udce9.py:6:5" in invoke("check").stdout
    assert json_report()["findings"][0]["path"] == name


@pytest.mark.parametrize(("source", "status"), [("", 0), (WARNING, 1)])
def test_closed_pipe_is_quiet_and_keeps_the_status(source, status):
    write({"a.py": source})
    reader, writer = os.pipe()
    os.close(reader)
    process = run_process("check", stdout=writer)
    os.close(writer)
    assert (process.returncode, process.stderr) == (status, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_full_disk_is_named():
    with open("/dev/full", "wb") as full:
        process = run_process("check", stdout=full)
    assert process.returncode == 2
    assert process.stderr == b"Error: Cannot write the report: No space left on device.\n"
