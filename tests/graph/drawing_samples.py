"""Explanations built by hand, so that a drawing is tested apart from readers and analyses."""

import random
from dataclasses import replace

from tensortune.core.results.check import Level
from tensortune.core.results.graph import (
    ControlFlow,
    Endpoint,
    Explanation,
    GraphFinding,
    Memory,
    Schedule,
    Step,
    Total,
    Value,
)

HOSTILE = [
    "</script><script>document.title='run'</script><!--",
    "\"'><img src=x onerror=\"document.title='run'\">",
    '"]; evil -> edge; x [label="',
    "<<b>bold</b>>",
    "ends in \\",
    "\\N \\G \\l \\n &lt; &#65; ]]>",
    "\x00\x1b[2J\n\r\x7f\u202e\u2028\ufffe",
    "caf\udce9",
    "训练 \U0001f600",
    "x" * 100_000,
]
VALUE = Value("value", "float32", (1, 8))


def step(name, *needs, op="Relu", **changes):
    """Its blocks are in its name."""
    block = tuple(name.split("/")[:-1])
    base = Step(name, op, block, None, None, needs, (), (), (VALUE,), False, 0, 8, 1, None)
    return replace(base, **changes)


def explained(steps, **changes):
    """The first step reads the input and the last gives the output. Shares are scaled to 1."""
    whole = sum(each.share for each in steps) or 1
    steps = tuple(replace(each, share=each.share / whole) for each in steps)
    order = tuple(index for index, each in enumerate(steps) if each.parent is None)
    path = list(order[-1:])
    while path and (earlier := [i for i in steps[path[-1]].needs if i < path[-1]]):
        path.append(earlier[0])
    curve = tuple(9000 if index == order[len(order) // 2] else 1000 for index in order)
    base = Explanation(
        path="model.onnx",
        format="onnx",
        signature=None,
        nodes=len(steps),
        setup_nodes=0,
        parameters=64,
        stored_bytes=256,
        inputs=(Endpoint(replace(VALUE, name="x"), ("batch", 8), order[:1]),),
        outputs=(Endpoint(replace(VALUE, name="y"), ("batch", 8), order[-1:]),),
        steps=steps,
        operators=tuple(Total(op, 1, 0, 8, 0, 0.5) for op in sorted({s.op for s in steps})),
        blocks=(),
        control_flow=(),
        schedule=Schedule(order, tuple(reversed(path)), 0.9, 2),
        memory=(Memory(1, 9000, 20_000, 0, curve, ()),),
        findings=(),
        profile=None,
        dependencies=(),
        remarks=(),
    )
    return replace(base, **changes)


def finding(*nodes, message="These do the same."):
    return GraphFinding("TT601", "duplicate-nodes", Level.WARNING, message, nodes, 0.1, False)


def small():
    steps = [
        step("stem/scale", op="Mul"),
        step("stem/kernel", op="Const", is_source=True, share=0),
        step("stem/conv", 0, 1, op="Conv", share=200, parameters=64),
        step("aside", 0, op="Print"),
        step("repeat", 2, op="While", after=(3,)),
        step("repeat/add", 2, op="Add", block=(), parent=4, part="body", carried=(6,)),
        step("repeat/tanh", 5, op="Tanh", block=(), parent=4, part="body"),
        step("repeat/less", op="Less", block=(), parent=4, part="condition"),
        step("unrelated", op="Random"),
        step("last", 4, op="Softmax"),
    ]
    return explained(
        steps,
        findings=(finding(1, 6),),
        blocks=(Total("stem", 3, 64, 8, 0, 0.9),),
        control_flow=(ControlFlow(4, "loop", (("body", 2), ("condition", 1))),),
        remarks=("The batch size was taken as 1.",),
    )


def hostile(text):
    steps = [
        step(text, op=text, block=(text,), outputs=(Value(text, text, (1,)),)),
        step("b", 0, block=(text,)),
        step("c", 1, op=text, block=()),
        step("d", parent=2, part=text, block=(text,)),
    ]
    end = Endpoint(Value(text, text, None), (text,), (0,))
    return explained(
        steps,
        path=text,
        inputs=(end,),
        outputs=(end,),
        findings=(finding(0, message=text),),
        remarks=(text,),
    )


def layers(count):
    names = (f"stage{i // 1000}/layer{i // 50}/part{i // 10}/n{i}" for i in range(count))
    return [step(name, *[i - 1][:i]) for i, name in enumerate(names)]


def chain(count):
    return [step(f"n{i}", *[i - 1][:i]) for i in range(count)]


def fan(count):
    middle = [step(f"n{i}", 0) for i in range(1, count - 1)]
    return [step("n0"), *middle, step(f"n{count - 1}", *range(1, count - 1))]


def strands(count):
    middle = [step(f"n{i}", i - 1 if i % 10 != 1 else 0) for i in range(1, count - 1)]
    return [step("n0"), *middle, step(f"n{count - 1}", *range(10, count - 1, 10))]


def tangle(count, seed=0):
    choose = random.Random(seed).randrange
    later = (step(f"n{i}", i - 1, choose(i), choose(max(0, i - 30), i)) for i in range(1, count))
    return [step("n0"), *later]


def scattered(count, seed=0):
    """Blocks that lead into each other, with loops, cycles, constants and control edges."""
    choose, steps = random.Random(seed), []
    for i in range(count):
        others = [tuple(choose.sample(range(count), choose.choice([0, 0, 0, 1]))) for _ in "ab"]
        loops = [index for index, each in enumerate(steps) if each.op == "While"]
        parent = choose.choice([None, None, *loops[-2:]])
        op = choose.choices(["Relu", "Const", "While"], [20, 4, 1])[0]
        name = "/".join([*choose.choices("abc", k=choose.randrange(3)), f"n{i}"])
        needs = choose.sample(range(i), min(i, choose.randrange(3)))
        changes = {"after": others[0], "carried": others[1], "parent": parent, "part": "body"}
        steps.append(step(name, *needs, op=op, is_source=op == "Const", **changes))
    return steps


SHAPES = [layers, chain, fan, strands, tangle]
