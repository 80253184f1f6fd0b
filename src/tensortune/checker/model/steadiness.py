"""Writes that origins do not show: from other modules, by computed name, or by a constructor."""

from tensortune.checker.knowledge.kinds import CONTAINERS, Kind
from tensortune.checker.model.callers import calls_around
from tensortune.checker.model.calls import argument_for
from tensortune.checker.model.company import is_mentioned_with
from tensortune.checker.model.containers import mutations
from tensortune.checker.model.elementwise import is_scalar
from tensortune.checker.model.flow import uses
from tensortune.checker.model.memo import remembered
from tensortune.checker.model.names import home, rebindings
from tensortune.checker.model.origins import Instance, external_names, made
from tensortune.checker.model.program import Body, Value
from tensortune.checker.summary import OTHER_STORE, Scope, Tag

REFLECTION = ("setattr", "__dict__", "vars", "globals")
PROCESS_STATE = ("os.environ", "sys.")


def is_rebound(variable: Value) -> bool:
    """Whether some function, or some other module, assigns to an outer variable."""
    owner = home(variable.frame, variable.label).body
    if owner.scope == Scope.MODULE:
        return is_mentioned_with(owner.file, [OTHER_STORE + variable.label])
    return bool(rebindings(owner, variable.label))


def may_be_set_by_name(attribute: Value) -> bool:
    is_object = any(type(origin) is Instance for origin in attribute.operand(0).origins)
    return is_object and is_mentioned_with(attribute.body.file, REFLECTION)


def may_be_called_back(function: Body) -> bool:
    """Whether a library or an operator may run it, or one of its callers, at any time."""
    pending = [function]
    for body in pending:
        if body.scope == Scope.FUNCTION and body.name != "__init__":
            found = uses(body.definition, through_wrappers=True)
            is_special = body.name.startswith("__") and body.name.endswith("__")
            if is_special or not body.callers or not all(use.is_call for use in found):
                return True
            pending += {call.body: None for call in body.callers if call.body not in pending}
    return False


def is_process_state(value: Value) -> bool:
    return any(name.startswith(PROCESS_STATE) for name in external_names(value))


def is_sure_scalar(value: Value, depth: int = 6) -> bool:
    """A parsed option may be a list, and so may whatever a configuration file fills in."""
    loose = [origin.site for origin in made(value, (Kind.SCALAR,))]
    if not depth or not is_scalar(value) or not all(site and _is_number(site) for site in loose):
        return False
    parts: list[Value] = []
    if value.tag == Tag.FREE:
        if is_rebound(value) and _is_set_to_more(value):
            return False
        parts = home(value.frame, value.label).bound_to(value.label)
    elif value.tag == Tag.PARAM:
        parts = list(filter(None, [argument_for(value)]))
    elif value.tag == Tag.ITEM:
        containers = [origin.site for origin in made(value.operand(0), CONTAINERS) if origin.site]
        return not any(change.method for site in containers for change in mutations(site))
    elif value.tag == Tag.ATTR:
        is_set = _is_set_to_more(value) or may_be_set_by_name(value)
        return not is_set and not _is_given_to_constructor(value)
    elif value.tag in (Tag.OP, Tag.JOIN):
        parts = value.operands
    return all(is_sure_scalar(part, depth - 1) for part in parts)


@remembered
def _is_number(site: Value) -> bool:
    """Whether an option is declared as one number, wherever it is declared."""
    if site.tag != Tag.ATTR:
        return site.tag == Tag.OP and all(map(is_sure_scalar, site.operands))
    group, name = site.body.file.group, site.label
    declarations = [
        call
        for word in group.names
        if word == "add_argument" or word.startswith("DEFINE_")
        for body in group.mentioning(word)
        for call in body.frame.tagged(Tag.CALL)
        if call.method == word
        if any(str(v.label).lstrip("-").replace("-", "_") == name for v in call.operands[1:3])
    ]
    return bool(declarations) and all(
        call.method in ("DEFINE_float", "DEFINE_integer")
        or (call.method == "add_argument" and _takes_one_number(call))
        for call in declarations
    )


def _takes_one_number(declaration: Value) -> bool:
    kind = declaration.arguments.get(None, "type")
    default = declaration.arguments.get(None, "default")
    is_plain = not declaration.arguments.get(None, "nargs", "action") and (
        default is None or default.tag == Tag.CONST or is_scalar(default)
    )
    return is_plain and kind is not None and kind.name in ("int", "float")


def _is_set_to_more(read: Value) -> bool:
    """Whether anything else than a scalar is stored under its name, on whichever object."""
    bodies = read.body.file.group.mentioning(OTHER_STORE + read.label)
    tags = Tag.STORE_ATTR, Tag.STORE_NAME
    stores = [store for body in bodies for store in body.frame.named(read.label, *tags)]
    return not all(is_scalar(store.operand(-1)) for store in stores)


def _is_given_to_constructor(read: Value) -> bool:
    """A data class or named tuple takes its fields as arguments, with no code that shows it."""
    classes = [origin.cls for origin in read.operand(0).origins if type(origin) is Instance]
    fielded = [cls for cls in classes if cls.frame.bound_to(read.label)]
    calls = [call.arguments for cls in fielded for call in calls_around(cls.definition)]
    given = [v for c in calls for v in (*c.positional, *c.spread, c.get(None, read.label)) if v]
    return not all(
        is_scalar(value) or value.defined_function or value.tag == Tag.CLASS for value in given
    )
