"""Models of `argparse`: each option has the type and the default that it was declared with."""

from tensortune.checker.proofs.events import Block, Call, Effect, is_within
from tensortune.checker.proofs.libraries.containers import receiver
from tensortune.checker.proofs.libraries.registry import models, require
from tensortune.checker.proofs.libraries.shapes import leaves
from tensortune.checker.proofs.machine import Machine
from tensortune.checker.proofs.values import (
    BOOL,
    FLOAT,
    INT,
    NONE,
    STR,
    Kind,
    Library,
    Value,
    constant,
    is_scalar,
    join,
    literal,
)

TYPES: dict[Value, Value] = {
    (Library("builtins.int"),): INT,
    (Library("builtins.float"),): FLOAT,
    (Library("builtins.str"),): STR,
}


@models("argparse", "ArgumentParser")
def _parser(machine: Machine, call: Call) -> Value:
    require(not call.args and all(name in ("prog", "description") for name, _ in call.keywords))
    leaves(machine, call.values(), ())
    return (machine.new(Kind.PARSER),)


@models("<parser>", "add_argument")
def _add_argument(machine: Machine, call: Call) -> Value:
    given, flags = dict(call.keywords), [constant(flag) for flag in call.args[1:]]
    require(given.keys() <= {"type", "default", "help", "action", "required", "metavar"})
    require(flags and all(isinstance(flag, str) for flag in flags) and call.spread is None)
    is_flag, is_required = "action" in given, given.get("required") == literal(True)
    require(not is_flag or constant(given["action"]) in ("store_true", "store_false"))
    parsed = BOOL if is_flag else TYPES.get(given["type"]) if "type" in given else STR
    default = given.get("default", BOOL if is_flag else () if is_required else NONE)
    require(parsed and is_scalar(default or NONE))
    name = next((flag for flag in flags if flag.startswith("--")), flags[0])
    machine.store(receiver(call), name.lstrip("-").replace("-", "_"), join(parsed or (), default))
    return NONE


@models("<parser>", "parse_args")
def _parse(machine: Machine, call: Call) -> Value:
    require(len(call.args) <= 2 and not call.keywords and call.spread is None)
    leaves(machine, call.args[1:], ())
    if is_within(machine.path, Block.LOOP):
        machine.unknown()  # It may exit, and so skip the rest of the loop.
    options = machine.new(Kind.INSTANCE)
    for name, value in receiver(call).fields.items():
        machine.store(options, name, value)
    return machine.emit(Effect.IMPURE, (), (options,), call)
