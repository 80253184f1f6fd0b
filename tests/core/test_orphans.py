"""No process that tensortune starts outlives it, whichever signal ends it."""

import multiprocessing
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import write

pytestmark = [
    pytest.mark.usefixtures("folder"),
    pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and named pipes"),
]

SECONDS = 30
WORK = """
import multiprocessing, os, signal, sys, time
from pathlib import Path

def work(task):
    os.write(os.open("pipe", os.O_WRONLY), b"!")
    deadline = time.monotonic() + 3 * {seconds}
    while time.monotonic() < deadline:
        pass

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)
    multiprocessing.set_start_method(sys.argv[1])
    {start}
"""
POOLS = {
    "workers": "from tensortune.checker.engine.pool import parallel_map; "
    "list(parallel_map(work, range(9), 2, 10**9))",
    "survey": "from tensortune.checker.engine.survey import survey; "
    "survey([Path(name) for name in 'abc'], work, 2, print)",
}
BROWSER = f"""#!{sys.executable}
import os, time
time.sleep(1)
os.write(os.open("pipe", os.O_WRONLY), b"!")
time.sleep(3 * {SECONDS})
"""


def assert_all_end(script, count, number, *arguments):
    """Each of `count` processes writes a byte to a pipe, which it holds open until it ends."""
    write({"script.py": script})
    os.mkfifo("pipe")
    environment = {**os.environ, "TMPDIR": os.getcwd()}
    command = [sys.executable, "script.py", *arguments]
    with (
        subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as parent,
        open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe,
    ):
        assert select.select([pipe], [], [], SECONDS)[0], "No process started."
        os.set_blocking(pipe.fileno(), True)
        assert pipe.read(count) == b"!" * count
        parent.send_signal(number)
        assert select.select([pipe], [], [], SECONDS)[0], "A process still holds the pipe."
        assert pipe.read() == b"", "Another task was started."
        assert parent.wait(SECONDS) == -number
        assert b"Exception in thread" not in parent.stderr.read()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
@pytest.mark.parametrize("pool", POOLS)
def test_busy_workers_end_with_their_parent(pool, method, name):
    script = WORK.format(seconds=SECONDS, start=POOLS[pool])
    assert_all_end(script, 2, getattr(signal, name), method)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_browser_ends_with_its_parent(name):
    write({"browser": BROWSER})
    Path("browser").chmod(0o755)
    script = "from tensortune.core.process.browser.chromium import Path, run_task\n"
    script += "run_task('./browser', Path('task.js'), None, [], {})"
    assert_all_end(script, 1, getattr(signal, name))
