"""Which files make up a project, and whose findings are shown."""

import errno
import os
from pathlib import Path

import pytest
from harness import LOOP, STEP, WARNING, invoke, json_report, write

pytestmark = pytest.mark.usefixtures("folder")

SPLIT = {"steps.py": STEP, "jobs/train.py": "from steps import step\n" + LOOP}
"""The warning in `train.py` needs `steps.py` to be in the project."""


def reported(*arguments):
    report = json_report(*arguments)
    assert report["skipped"] == []
    return [finding["path"] for finding in report["findings"]]


def write_warnings(*names):
    write(dict.fromkeys(names, WARNING))


@pytest.mark.parametrize("marker", ["pyproject.toml", ".git", ".git/HEAD"])
@pytest.mark.parametrize("target", ["jobs", "jobs/train.py"])
def test_whole_project_is_analysed_and_only_the_path_is_shown(marker, target):
    write({**SPLIT, marker: "", "other.py": WARNING, "jobs2/other.py": WARNING})
    assert reported(target) == ["jobs/train.py"]
    assert json_report(target)["summary"]["files"] == 1


def test_without_a_marker_the_given_folder_is_the_root():
    write(SPLIT)
    assert reported("jobs") == []
    assert reported(".") == reported("jobs", ".") == ["jobs/train.py"]


def test_without_a_marker_a_file_has_its_folder_as_root():
    write({"steps.py": STEP, "train.py": SPLIT["jobs/train.py"]})
    assert reported("train.py") == ["train.py"]


def test_nearest_marker_wins():
    write({**SPLIT, ".git/HEAD": "", "jobs/pyproject.toml": ""})
    assert reported("jobs") == []


def test_home_folder_is_never_taken_whole(monkeypatch, folder):
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    write({**SPLIT, ".git/HEAD": "", "a.py": WARNING, "downloads/broken.py": b"\xff"})
    assert reported("jobs") == []
    assert reported("a.py") == ["a.py"]


def test_several_projects_in_one_run():
    write({"a/pyproject.toml": "", "b/pyproject.toml": ""})
    write_warnings("a/x.py", "b/x.py")
    assert reported("b", "a", "a/x.py") == ["a/x.py", "b/x.py"]


@pytest.mark.parametrize(
    ("ignores", "expected"),
    [
        ({".gitignore": "out/\n"}, ["a.py", "src/a.py"]),
        ({".gitignore": "/out\n"}, ["a.py", "src/a.py", "src/out/a.py"]),
        ({".gitignore": "\ufeffout/\r\n/a.py\r\n"}, ["src/a.py"]),
        ({".gitignore": "*.py\n!src/*.py\n"}, ["src/a.py"]),
        ({".gitignore": "out/\n!out/a.py\n"}, ["a.py", "src/a.py"]),
        ({".gitignore": "*\n!*/\n!/src/**/*.py\n"}, ["src/a.py", "src/out/a.py"]),
        ({".gitignore": "out/**\n!out/a.py\nsrc\n"}, ["a.py", "out/a.py"]),
        ({".gitignore": "a.py\n", "src/.gitignore": "!/a.py\n"}, ["src/a.py"]),
        ({".gitignore": "*.py\n!src\n"}, []),
        ({".gitignore": "a.py/\nsrc/*/\n"}, ["a.py", "out/a.py", "src/a.py"]),
        ({"src/.gitignore": "a.py\n"}, ["a.py", "out/a.py"]),
        ({".gitignore": b"!\n[z-a]\n\\\n# caf\xe9\nout\n"}, ["a.py", "src/a.py"]),
    ],
)
def test_gitignore(ignores, expected):
    write_warnings("a.py", "out/a.py", "src/a.py", "src/out/a.py")
    write(ignores)
    assert reported() == expected


def test_repository_ignores_hold_in_a_project_inside_it():
    write({".git/HEAD": "", ".gitignore": "out/\n", "app/pyproject.toml": ""})
    write_warnings("app/a.py", "app/out/a.py")
    assert reported("app") == ["app/a.py"]


@pytest.mark.parametrize("target", ["out", "out/a.py"])
def test_ignored_path_is_checked_when_asked_for(target):
    write({".git/HEAD": "", ".gitignore": "out/\n", "out/a.py": WARNING})
    assert reported(target) == ["out/a.py"]


def test_environments_and_other_files_are_passed_over():
    write({"any name/pyvenv.cfg": "", "conda/conda-meta/history": ""})
    write_warnings("any name/a.py", "conda/a.py", "lib/site-packages/a.py", "node_modules/a.py")
    write_warnings(".ipynb_checkpoints/a.py", "._a.py", "a.txt", "env/a.py", "folder.py/a.py")
    assert reported() == ["env/a.py", "folder.py/a.py"]


def test_script_without_a_suffix_is_checked_when_asked_for():
    write_warnings("train")
    assert reported("train") == ["train"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--exclude", "old"], ["a.py", "src/b.py"]),
        (["--exclude", "old/,a.py"], ["src/b.py"]),
        (["--exclude", "old", "--exclude", "src/b.py"], ["a.py"]),
        (["--exclude", "./src"], ["a.py"]),
        (["--exclude", "*.py,!b.py"], ["src/b.py"]),
        (["--exclude", "old", "a.py", "src/old/c.py"], ["a.py"]),
    ],
)
def test_exclude(arguments, expected):
    write_warnings("a.py", "src/b.py", "src/old/c.py")
    assert reported(*arguments) == expected


def test_exclude_takes_paths_from_the_working_folder(monkeypatch, folder):
    write({"pyproject.toml": ""})
    write_warnings("a.py", "src/b.py", "src/old/c.py")
    monkeypatch.chdir("src")
    assert reported("..", "--exclude", "old/c.py,../a.py") == ["b.py"]
    assert reported("--exclude", folder / "src" / "old") == ["b.py"]


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and named pipes")
def test_links_and_pipes():
    write_warnings("src/a.py")
    os.symlink("..", "src/up")
    os.symlink("src/a.py", "alias.py")
    os.symlink("circle.py", "circle.py")
    os.symlink("nowhere", "dangling.py")
    os.mkfifo("pipe.py")
    report = json_report()
    assert [finding["path"] for finding in report["findings"]] == ["src/a.py"]
    assert [skip["path"] for skip in report["skipped"]] == ["circle.py", "dangling.py", "pipe.py"]
    for path in ("circle.py", "circle.py/a.py"):
        result = invoke("check", path)
        assert result.exit_code == 2
        assert "Traceback" not in result.stderr


def test_folder_that_cannot_be_listed_is_named(monkeypatch):
    def scandir(path, real=os.scandir):
        if Path(path).name == "locked":  # Permissions would not stop a superuser.
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path)

    write_warnings("a.py", "locked/b.py")
    monkeypatch.setattr(os, "scandir", scandir)
    result = invoke("check")
    assert result.exit_code == 1
    assert "locked: skipped: Permission denied" in result.stdout
    assert invoke("check", "locked").exit_code == 2
