"""Pass a compiled function a tensor in place of a Python value."""

import ast

from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.safety import prove
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.frontend.ir import Tag
from tensortune.checker.proofs.tensor_arguments import prove_passing_tensors
from tensortune.checker.rules.tensorflow.shared.graph_values import takes_tensor
from tensortune.checker.rules.tensorflow.shared.imports import local_tf_name
from tensortune.checker.rules.tensorflow.varying_python_argument.dtype_inference import (
    Needs,
    needs_of,
)
from tensortune.checker.semantic.calls import Target, argument_for, enter, resolve_callees
from tensortune.checker.semantic.kinds import NUMBERS, Kind
from tensortune.checker.semantic.points_to.objects import kind_of
from tensortune.checker.semantic.program import Value


def pass_tensors(call: Value, target: Target, scalars: list[Value], syntax: Syntax) -> Plan | None:
    """Wrap each of the changing `scalars` in `tf.constant`, with the dtype that its uses show."""
    node, file = syntax.call_of(call), call.body.file
    constant = node and local_tf_name(syntax, file, node, "constant")
    if not node or not constant or any(not other.compiled for other in resolve_callees(call)):
        return None
    written = [*node.args, *(keyword.value for keyword in node.keywords)]
    changes, dtypes = list(constant.changes), dict[ast.expr, str | None]()
    local_names = [constant]
    for scalar in dict.fromkeys(scalars):
        kinds = set(map(kind_of, scalar.points_to))
        needs = _needs(call, target, scalar)
        places = _places(written, call.argument_values, scalar)
        if needs.is_python or not places or not (kinds <= NUMBERS or kinds == {Kind.STR}):
            return None
        dtype = _dtype(kinds, needs)
        if not takes_tensor(call, scalar, dtype):
            return None
        name = local_tf_name(syntax, file, node, dtype) if dtype else None
        if name:
            local_names.append(name)
        for place in places:
            start, end = syntax.span(place)
            closing = f", dtype={name.text})" if name else ")"
            changes += [Change(start, start, f"{constant.text}("), Change(end, end, closing)]
            dtypes[place] = dtype if name else None
    unsafe_reason = "the function takes a tensor of this dtype there, and needs no new trace"
    plan = Plan(changes, f"Pass `{constant.text}(...)`", unsafe_reason)
    return prove(
        plan, syntax, call, node, lambda run: prove_passing_tensors(run, node, dtypes), *local_names
    )


def _needs(call: Value, target: Target, scalar: Value) -> Needs:
    frame = enter(call, target)
    parameters = [p for p in frame.tagged(Tag.PARAM) if argument_for(p) is scalar] if frame else []
    return needs_of(parameters[0]) if len(parameters) == 1 else Needs()


def _places(written: list[ast.expr], given: list[Value], scalar: Value) -> list[ast.expr]:
    """Return where a value stands among arguments, or in the containers written out there."""
    found = []
    for node, value in zip(written, given, strict=True):
        if value is scalar and not isinstance(node, ast.Starred):
            found.append(node)
        elif value.is_op("star"):
            # For `**{...}`, the syntax tree has the dict, and the IR an operator around it.
            if isinstance(node, ast.Dict):
                found += _places([node], value.operands, scalar)
        elif isinstance(node, ast.List | ast.Tuple):
            found += _places(node.elts, value.operands, scalar)
        elif isinstance(node, ast.Dict):
            found += _places(node.values, value.operands[1::2], scalar)
    return found


def _dtype(kinds: set[Kind | None], needs: Needs) -> str | None:
    """Return the dtype to write, if any.

    Without one, an int becomes an int32 or int64 by its size, and a float a float32.
    """
    if not kinds <= NUMBERS - {Kind.BOOL}:
        return None
    fitting = (d for d in needs.dtypes if "float" in d or (kinds == {Kind.INT} and "int" in d))
    return next(fitting, "float32" if kinds == {Kind.INT, Kind.FLOAT} else None)
