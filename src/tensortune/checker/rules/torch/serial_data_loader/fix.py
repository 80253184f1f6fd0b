"""Give a `DataLoader` worker processes."""

from tensortune.checker.edits import layout
from tensortune.checker.edits.plan import Plan
from tensortune.checker.edits.syntax import Syntax
from tensortune.checker.rules.torch.serial_data_loader.preconditions import can_have_workers
from tensortune.checker.semantic.program import Value


def add_workers(loader: Value, syntax: Syntax) -> Plan | None:
    call = syntax.call_of(loader)
    if call is None or not can_have_workers(loader, call, syntax):
        return None
    change = layout.with_argument(syntax, call, "num_workers=2")
    reason = "the dataset can be pickled, the script has a `__main__` guard, and draws may change"
    return Plan([change], "Add `num_workers=2`", reason)
