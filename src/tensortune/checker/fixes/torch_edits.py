"""The small edits of the PyTorch rules."""

from tensortune.checker.fixes import layout
from tensortune.checker.fixes.pipelines import method_of
from tensortune.checker.fixes.plan import Change, Plan
from tensortune.checker.fixes.preconditions.pytorch import can_have_workers, can_wrap_in_array
from tensortune.checker.fixes.preconditions.scripting import can_be_scripted
from tensortune.checker.fixes.proving import proven
from tensortune.checker.fixes.spelling import spelt_in
from tensortune.checker.fixes.syntax import Syntax
from tensortune.checker.model.program import Value
from tensortune.checker.proofs.arrays import ALIKE, prove_stacking


def script_instead(trace: Value, syntax: Syntax) -> Plan | None:
    call = syntax.call_of(trace)
    if call is None or method_of(call) != "trace" or not call.args or not can_be_scripted(trace):
        return None
    name_end, (start, end) = syntax.end(call.func), syntax.span(call.args[0])
    last = layout.code_before(syntax, syntax.end(call) - 1)
    last -= syntax.masked[last - 1] == ","
    has_comment = "#" in syntax.text[end:last]
    if has_comment or syntax.masked.count("(", name_end, start) > 1:
        return None
    changes = [Change(name_end - len("trace"), name_end, "script"), Change(end, last)]
    doubt = "other inputs may now take their own path"
    return Plan(changes, "Script it instead", doubt)


def wrap_in_array(maker: Value, syntax: Syntax) -> Plan | None:
    call, given = syntax.call_of(maker), maker.arguments.get(0, "data")
    name = call and spelt_in(syntax, call, "numpy", "array")
    if not call or not name or not given or not can_wrap_in_array(maker, given):
        return None
    data, *_ = (*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "data"))
    start, end = syntax.span(data)
    changes = [*name.changes, Change(start, start, f"{name.text}("), Change(end, end, ")")]
    plan = Plan(changes, f"Wrap the list in `{name.text}`", ALIKE)
    return proven(plan, syntax, maker, call, lambda run: prove_stacking(run, call, data), name)


def add_workers(loader: Value, syntax: Syntax) -> Plan | None:
    call = syntax.call_of(loader)
    doubt = "the dataset can be pickled, the script has a `__main__` guard, and draws may change"
    if call is None or not can_have_workers(loader, call, syntax):
        return None
    return Plan([layout.with_argument(syntax, call, "num_workers=2")], "Add `num_workers=2`", doubt)
