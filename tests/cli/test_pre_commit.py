"""The hook, installed and run by pre-commit itself."""

import shutil
import subprocess
import sys
from pathlib import Path

from harness import FAST_MAP, LOOP, ROOT, SLOW_MAP, STEP, WARNING, notebook, write

CONFIGURATION = """\
repos:
  - repo: {repository}
    rev: {revision}
    hooks:
      - id: tensortune
        args: [--fix]
"""


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(
        ["git", *identity, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def commit():
    git("add", ".")
    return git("commit", "--message", "Work")


def test_hook_stops_a_commit_and_fixes(folder, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(folder / "home"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(folder / "no-settings"))
    shutil.copytree(ROOT / "src", "hook/src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, "hook")
    monkeypatch.chdir("hook")
    git("init")
    commit()
    revision = git("rev-parse", "HEAD").stdout.strip()

    settings = "[tool.tensortune]\nexclude = ['vendor']"
    write({"pyproject.toml": settings, "steps.py": STEP, "old.py": WARNING}, folder / "project")
    monkeypatch.chdir(folder / "project")
    configuration = CONFIGURATION.format(repository=folder / "hook", revision=revision)
    write({".pre-commit-config.yaml": configuration})
    git("init")
    commit()
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True)

    write({"a.ipynb": notebook("from steps import step", LOOP), "vendor/b.py": WARNING})
    write({"data.py": SLOW_MAP})
    stopped = commit()
    assert stopped.returncode == 1
    assert "a.ipynb:cell 2:2:5: warning TT302" in stopped.stdout
    assert "old.py" not in stopped.stdout
    assert Path("data.py").read_text() == FAST_MAP

    write({"a.ipynb": notebook("x = 1")})
    passed = commit()
    assert (passed.returncode, "Passed" in passed.stdout) == (0, True)
