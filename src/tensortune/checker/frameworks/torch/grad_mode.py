"""Whether PyTorch records gradients where a module runs."""

from tensortune.checker.frameworks.torch import torch_api
from tensortune.checker.frameworks.torch.forward_passes import network_of
from tensortune.checker.frontend.ir import OTHER_STORE, Block, Scope, Tag
from tensortune.checker.semantic.calls import callee_frames, decorations, decorator_names
from tensortune.checker.semantic.classes import mro
from tensortune.checker.semantic.decorators import has_unknown_decorator
from tensortune.checker.semantic.import_closure import is_mentioned_with
from tensortune.checker.semantic.method_calls import called_on
from tensortune.checker.semantic.names import library_names
from tensortune.checker.semantic.points_to.objects import UNKNOWN, Instance, constants, identity
from tensortune.checker.semantic.program import Body, Group, Value
from tensortune.checker.semantic.query.memo import fixpoint, memoized
from tensortune.checker.semantic.uses import uses

SWITCH = "set_grad_enabled"
SWITCH_WORDS = (SWITCH, "__enter__")


def is_recorded(site: Value) -> bool:
    """Whether some run is shown to reach a site with gradients on."""
    while _keeps_mode(site):
        if site.frame.entry is None:
            return _starts_recording(site.body) and not _is_switched_off(site)
        site = site.frame.entry.call
    return False


def records_graph(call: Value) -> bool:
    """Whether running a network is shown to build a graph."""
    return (
        is_recorded(call)
        and not any(_turns_recording_off(frame.body) for frame in callee_frames(call))
        and not _may_be_frozen(network_of(call))
    )


def may_pause_recording(start: Value, later: Value) -> bool:
    """Whether gradients, which are on for one term, may be off for a later one."""
    if later.body is not start.body:
        return _is_decorated_off(later.body) or not _are_plain(later, set())
    return not _are_plain(later, {number for number, _ in start.regions()})


def _keeps_mode(site: Value) -> bool:
    return _are_plain(site, set()) and _has_plain_mode(site.body)


def _are_plain(site: Value, known: set[int]) -> bool:
    """Whether the `with` blocks around a site, but for some, leave the mode as it is."""
    blocks = [r for number, r in site.regions() if r.kind == Block.WITH and number not in known]
    return all(_is_plain_context(site.frame.value(block.control)) for block in blocks)


def _is_plain_context(manager: Value) -> bool:
    if manager.tag != Tag.CALL:
        return False
    packages = {name.partition(".")[0] for name in library_names(manager.callee)}
    is_unrelated = bool(packages) and packages <= torch_api.PLAIN_CONTEXT_PACKAGES
    return is_unrelated or manager.callee.name in torch_api.PLAIN_CONTEXTS


@memoized
def _is_decorated_off(body: Body) -> bool:
    """Whether a function has `@torch.no_grad()`, or another decorator named for gradients."""
    if body.scope != Scope.FUNCTION:
        return False
    decorators = [call.callee for call in decorations(body)]
    called = [each.callee if each.tag == Tag.CALL else each for each in decorators]
    names = [name.rpartition(".")[2] for each in called for name in library_names(each)]
    return any(n in torch_api.NO_GRADIENTS or "grad" in n for n in (*names, *decorator_names(body)))


def _turns_recording_off(body: Body) -> bool:
    switches = (*torch_api.NO_GRADIENTS, SWITCH)
    return _is_decorated_off(body) or any(name in body.by_name for name in switches)


@memoized
def _has_plain_mode(body: Body) -> bool:
    """Whether nothing in a body, and no decorator on it, may turn recording off.

    Before PyTorch 0.4, `Variable(x, volatile=True)` did that too.
    """
    if any("volatile" in body.code.terms[index][2] for index, _ in body.call_names):
        return False
    if any(word in body.by_name for word in SWITCH_WORDS) and _switches_mode(body):
        return False
    is_function = body.scope == Scope.FUNCTION
    return not (is_function and (has_unknown_decorator(body) or _is_decorated_off(body)))


@fixpoint(False)
def _starts_recording(body: Body) -> bool:
    """Whether gradients are shown to be on when some caller enters a body."""
    if body.scope != Scope.FUNCTION:
        return True
    if body.callers:
        return any(_keeps_mode(call) and _starts_recording(call.body) for call in body.callers)
    return not (_may_be_called_unseen(body) or uses(body.definition))


def _may_be_called_unseen(method: Body) -> bool:
    """Whether a library's base class, or a call on an unknown object, may run it."""
    if method.owner is None:
        return False
    has_hooks = any(
        not name.endswith(torch_api.HOOKLESS_BASES) for name in mro(method.owner).outside
    )
    is_named = bool(method.file.group.files_mentioning(method.name))
    return has_hooks or is_named or method.name.startswith("__") or method.name == "forward"


def _is_switched_off(site: Value) -> bool:
    """Whether the program turns recording off other than for a `with` block."""
    file = site.body.file
    return any(
        _switches_mode(body) and not _stands_alone(body) and is_mentioned_with(file, [word])
        for word in SWITCH_WORDS
        for body in file.group.mentioning(word)
    )


@memoized
def _switches_mode(body: Body) -> bool:
    """Whether a body sets the mode outside a `with` statement.

    For example:

        torch.set_grad_enabled(False)
        torch.no_grad().__enter__()
    """
    opened = [read.base for read in body.frame.named("__enter__", Tag.ATTR)]
    if any(m.tag == Tag.CALL and m.callee.name in torch_api.NO_GRADIENTS for m in opened):
        return True
    managers = {region.control for region in body.code.regions if region.kind == Block.WITH}
    calls = [c for read in body.frame.named(SWITCH, Tag.ATTR, Tag.FREE) for c in read.readers]
    return any(call.index not in managers for call in calls)


def _stands_alone(body: Body) -> bool:
    """Whether it is an unused function with a loop of its own, and so prepares for no other."""
    is_function = body.scope == Scope.FUNCTION and body.owner is None
    has_loop = any(region.kind <= Block.WHILE for region in body.code.regions)
    return is_function and has_loop and not body.callers and not uses(body.definition)


@memoized
def _frozen(group: Group) -> list[Value]:
    """Return the modules whose weights the program may freeze, with those that hold them.

    For example:

        for parameter in model.encoder.parameters():
            parameter.requires_grad = False
    """
    words = (OTHER_STORE + "requires_grad", *torch_api.WEIGHT_FREEZERS)
    bodies = [body for word in words for body in group.mentioning(word)]
    methods = torch_api.WALKS + torch_api.WEIGHT_FREEZERS
    reads = [r for body in bodies for name in methods for r in body.frame.named(name, Tag.ATTR)]
    wholes = [read.base for read in reads if _leads_to_freezing(read)]
    for part in wholes:
        if part.tag in (Tag.ATTR, Tag.ITEM):
            wholes.append(part.base)
    return wholes


def _leads_to_freezing(read: Value) -> bool:
    """Whether it may freeze, unlike `Adam(model.parameters())` and `requires_grad_(True)`."""
    if read.identifier not in torch_api.WEIGHT_FREEZERS:
        users = [user for call in read.readers for user in call.readers]
        return any(u.tag != Tag.CALL or u.callee.name in ("list", "enumerate") for u in users)
    return not any(call.method and constants(call.argument(-1)) == [True] for call in read.readers)


def _may_be_frozen(network: Value) -> bool:
    """Whether its weights may need no gradients, so that running it records nothing."""
    if any(called_on(network, method) for method in torch_api.WEIGHT_FREEZERS):
        return True
    own = {identity(pointee) for pointee in network.points_to} - {UNKNOWN}
    classes = [pointee.cls for pointee in network.points_to if type(pointee) is Instance]
    return any(
        other is network.merged
        or other.body.owner in classes
        or not own.isdisjoint(map(identity, other.points_to))
        or (other.name is not None and other.name == network.name and _may_meet(other, network))
        for other in _frozen(network.body.file.group)
    )


def _may_meet(frozen: Value, network: Value) -> bool:
    """Whether two of one name may be one object, unless the first is frozen for its own run."""
    if frozen.calls and frozen.body is not network.body and _stands_alone(frozen.body):
        return False
    return UNKNOWN in frozen.points_to or UNKNOWN in network.points_to
