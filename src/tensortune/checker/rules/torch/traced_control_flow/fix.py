"""Replace `torch.jit.trace` by `torch.jit.script`."""

from tensortune.checker.edits import layout
from tensortune.checker.edits.method_chains import method_of
from tensortune.checker.edits.plan import Change, Plan
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.rules.torch.traced_control_flow.type_checker import can_be_scripted
from tensortune.checker.semantic.program import Value


def script_instead(trace: Value, syntax: Syntax) -> Plan | None:
    """Rewrite `torch.jit.trace(f, example)` as `torch.jit.script(f)`."""
    call = syntax.call_of(trace)
    if call is None or method_of(call) != "trace" or not call.args or not can_be_scripted(trace):
        return None
    name_end, (start, end) = syntax.end(call.func), syntax.span(call.args[0])
    last = layout.code_before(syntax, syntax.end(call) - 1)
    if syntax.masked[last - 1] == ",":
        last -= 1
    has_comment = "#" in syntax.text[end:last]
    if has_comment or syntax.masked.count("(", name_end, start) > 1:
        return None
    changes = [Change(name_end - len("trace"), name_end, "script"), Change(end, last)]
    unsafe_reason = "other inputs may now take their own path"
    return Plan(changes, "Script it instead", unsafe_reason)
