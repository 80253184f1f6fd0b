"""The JavaScript and the GLSL that ship pass their linters."""

import json
import runpy
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from harness import ROOT

from tensortune.optimize.targets.tfjs import shaders
from tensortune.optimize.targets.tfjs.fusion import Draw
from tensortune.optimize.targets.tfjs.lowering.formulas import FORMULAS
from tensortune.optimize.targets.tfjs.operations import PRODUCTS, Operation, Stored, Window

pytestmark = pytest.mark.browser
externals = SimpleNamespace(**runpy.run_path(str(ROOT / "tools" / "externals.py")))
SHAPE = (1, 2, 2, 3)


def test_javascript():
    eslint = externals.eslint(sys.prefix) or pytest.fail(externals.NO_LINTERS, pytrace=False)
    command = ["node", eslint, "--config", "tools/eslint.config.mjs", "--format", "json"]
    done = subprocess.run(
        [*command, "src", "tests/optimize"], cwd=ROOT, capture_output=True, text=True
    )
    assert done.stdout, done.stderr
    results = {each["filePath"]: each["messages"] for each in json.loads(done.stdout)}
    assert set(map(str, (ROOT / "src").rglob("*.js"))) <= set(results)
    assert {path: messages for path, messages in results.items() if messages} == {}


def draws():
    weights, bias = Stored("w", SHAPE), Stored("b", (1, 1, 1, 3))
    plain = (*shaders.MODES, "softmax", "reshaping", "channel_mean")
    kernels = [(name, ("x",), Window()) for name in plain]
    kernels += [(name, ("x", weights), Window((3, 3))) for name in PRODUCTS]
    kernels += [("convolution", ("x", weights), Window()), ("concatenation", ("x",) * 4, Window())]
    for name, inputs, window in kernels:
        kernel = Operation("node", "y", SHAPE, name, inputs, window=window)
        yield Draw(kernel, kernel)
    for formula in dict.fromkeys(FORMULAS.values()):
        last = Operation("node", "y", SHAPE, "map", ("x", bias, 1.0, "narrow"), formula)
        yield Draw(last, None, [last])


def test_glsl(folder):
    if not shutil.which(externals.GLSL_LINTER):
        pytest.fail(externals.NO_LINTERS, pytrace=False)
    programs = [shaders.shader_of(draw, {"x": 3, "narrow": 1})[0] for draw in draws()]
    programs += [shaders.importer(), shaders.exporter()]
    files = {f"{number}.frag": program for number, program in enumerate(programs)}
    files["only.vert"] = shaders.source("vertex")
    for file in shaders.WEB.glob("*.glsl"):
        assert any(shaders.source(file.stem) in program for program in files.values()), file
    for name, program in files.items():
        (folder / name).write_text(program)
    done = subprocess.run([externals.GLSL_LINTER, *files], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, list(files))
