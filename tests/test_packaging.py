"""The package as users get it: built, and installed outside the checkout."""

import json
import os
import subprocess
import sys
import venv
import zipfile

from harness import ROOT, example_files, write

WEB = (".js", ".glsl", ".html", ".css")


def run(*command, status=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    process = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert process.returncode == status, process.stdout + process.stderr
    return process.stdout


def test_wheel_is_light_and_finds_the_problems_of_the_example(folder):
    # `build` makes the wheel from the source archive, so this tests both.
    run(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
    (wheel,) = folder.glob("dist/*.whl")
    sources = ROOT / "src"
    web = {p.relative_to(sources).as_posix() for p in sources.rglob("*") if p.suffix in WEB}
    assert web and web <= set(zipfile.ZipFile(wheel).namelist())
    venv.create("env")
    scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    python = scripts / ("python.exe" if os.name == "nt" else "python")
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", wheel)

    installed = {package["name"] for package in json.loads(run(*pip, "list", "--format", "json"))}
    assert installed - {"colorama"} == {
        "tensortune",
        "click",
        "packaging",
        "pathspec",
        "platformdirs",
    }

    write(example_files(), "digits")
    report = run(scripts / "tensortune", "check", "digits", "--format", "json", status=1)
    found = sorted((each["code"], each["level"]) for each in json.loads(report)["findings"])
    assert found == [(code, "warning") for code in ("TT101", "TT201", "TT202", "TT301", "TT302")]
    page = run(scripts / "tensortune", "check", "digits", "--format", "html", status=1)
    assert "<style>" in page
    assert "<script>" in page
    assert "num_parallel_calls" in run(scripts / "tensortune", "rule", "TT202")

    write({"main.py": "import sys; print('tensortune_probes' in sys.modules)"})
    watched = run(scripts / "tensortune", "run", "--format", "html", "-o", "run.html", "main.py")
    assert watched == "True\n"
    assert ".timeline" in (folder / "run.html").read_text()
