"""Put a draw's fragment shader together from the files in `web`."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from tensortune.optimize.targets.tfjs.fusion import Draw
from tensortune.optimize.targets.tfjs.operations import Operand, Stored, Window

WEB = Path(__file__).with_name("web")
TENSOR, WEIGHTS = "sampler2DArray", "sampler2D"
BREAK = "\n\n"
"""Between the parts of a program, and nowhere in them."""
MODES = {
    "mean": ("pooling", "TAKES_LARGEST = false, KEEPS_NAN = true"),
    "largest": ("pooling", "TAKES_LARGEST = true, KEEPS_NAN = true"),
    "max_pool": ("pooling", "TAKES_LARGEST = true, KEEPS_NAN = false"),
    "nearest": ("resizing", "BLENDS = false"),
    "bilinear": ("resizing", "BLENDS = true"),
}


@cache
def source(name: str) -> str:
    """Read a shader without its comments, as each program is downloaded."""
    text = (WEB / f"{name}.glsl").read_text("utf-8")
    return re.sub(r"^ *(//.*)?\n|^ +", "", text, flags=re.MULTILINE).strip()


def _program(samplers: Sequence[str], *parts: str) -> str:
    lines = ["#version 300 es", f"#define INPUTS {len(samplers)}"]
    lines += [f"precision highp {kind};" for kind in ("float", "int", TENSOR, WEIGHTS)]
    lines += [f"uniform {sampler} input{number};" for number, sampler in enumerate(samplers)]
    return BREAK.join(["\n".join(lines), source("common"), *parts])


def importer() -> str:
    """Return the shader that converts a stock tensor to the tuned layout."""
    return _program([WEIGHTS], source("import"), _fused([], [], "v0"), source("main"))


def exporter() -> str:
    """Return the shader that converts it back."""
    return _program([TENSOR], source("export"))


def textures_of(draw: Draw) -> list[str | Stored]:
    """Return what a draw reads: its kernel's inputs, and then its formulas'."""
    own = [
        each for each in (draw.kernel.inputs if draw.kernel else ()) if not isinstance(each, float)
    ]
    return [*own, *draw.operands]


def shader_of(draw: Draw, channels: Mapping[str, int]) -> tuple[str, list[float]]:
    """Return a draw's shader, and the values of its uniform `numbers`."""
    textures = textures_of(draw)
    names: dict[Operand, str] = {draw.kernel.output: "v0"} if draw.kernel else {}
    numbers: list[float] = []
    lines: list[str] = []
    vectors: list[int] = []

    def define(value: Operand, expression: str) -> None:
        names[value] = f"v{len(lines) + 1}"
        lines.append(f"vec4 {names[value]} = {expression};")

    for number, operand in enumerate(draw.operands, len(textures) - len(draw.operands)):
        width = operand.shape[-1] if isinstance(operand, Stored) else channels[operand]
        reader = "OPERAND" if width == draw.last.shape[-1] else "ONE_CHANNEL"
        if isinstance(operand, Stored) and operand.shape == (1, 1, 1, draw.last.shape[-1]):
            vectors.append(number)
            names[operand] = f"vector{number}"
        else:
            define(operand, f"{reader}(input{number}, {number})")
    for formula in draw.formulas:
        for each in formula.inputs:
            if isinstance(each, float):
                define(each, f"vec4(numbers[{len(numbers)}])")
                numbers.append(each)
        define(formula.output, formula.formula.format(*map(names.get, formula.inputs)))
    finish = _fused(vectors, lines, names[draw.last.output])
    if numbers:
        finish = f"uniform float numbers[{len(numbers)}];\n{finish}"
    samplers = [WEIGHTS if isinstance(each, Stored) else TENSOR for each in textures]
    return _program(samplers, source("elementwise"), _kernel(draw), finish, source("main")), numbers


def _fused(vectors: Sequence[int], lines: Sequence[str], result: str) -> str:
    """Return the GLSL of the formulas. Vectors, such as a bias, are read once for all four rows."""
    declared = [f"vec4 vector{number};" for number in vectors]
    fetched = [f"vector{number} = VECTOR(input{number}, {number});" for number in vectors]
    once = ["void fetchVectors(int group) {", *fetched, "}"]
    each = ["vec4 finish(vec4 v0, int row, int group) {", *lines, f"return {result};", "}"]
    return "\n".join([*declared, *once, *each])


def _kernel(draw: Draw) -> str:
    if not draw.kernel:
        return source("map")
    name = draw.kernel.kernel
    if name in MODES:
        shader, constant = MODES[name]
        return f"const bool {constant};\n{source(shader)}"
    return source("pointwise" if name == "convolution" and draw.kernel.window == Window() else name)
