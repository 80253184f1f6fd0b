"""A type checker for a small part of TorchScript: whether what is traced could be scripted."""

from collections.abc import Iterable

from tensortune.checker.edits.bindings import has_start, is_live, reads_unset_variable
from tensortune.checker.frameworks.tensorflow.op_shapes import ARITHMETIC, COMPARISONS
from tensortune.checker.frontend.ir import Block, Exit, Scope, Tag
from tensortune.checker.rules.torch.traced_control_flow import torchscript_api
from tensortune.checker.rules.torch.traced_control_flow.torchscript_api import Type
from tensortune.checker.semantic.calls import decorations, is_property, is_variadic
from tensortune.checker.semantic.classes import class_members, instance_stores, mro
from tensortune.checker.semantic.definitions import definitions
from tensortune.checker.semantic.import_closure import is_mentioned_with
from tensortune.checker.semantic.kinds import CONTAINERS, Kind
from tensortune.checker.semantic.list_elements import items
from tensortune.checker.semantic.names import is_library, library_names
from tensortune.checker.semantic.points_to.objects import (
    Allocation,
    Function,
    Instance,
    is_a,
    kind_of,
)
from tensortune.checker.semantic.program import Body, Pointee, Value

Typed = Type | tuple["Typed", ...] | Body | Instance
"""A plain type, a tuple of types, one of the project's functions, or one of its modules."""
SCALARS = (Type.INT, Type.FLOAT, Type.BOOL, Type.NUMBER)
OPERANDS = (*SCALARS, Type.TENSOR)
KINDS = {
    Kind.INT: Type.INT,
    Kind.FLOAT: Type.FLOAT,
    Kind.BOOL: Type.BOOL,
    Kind.TORCH_TENSOR: Type.TENSOR,
    Kind.STR: Type.OPTION,
    Kind.NONE: Type.OPTION,
}
CONTAINER_TAGS = (
    Tag.CONTAINER,
    Tag.COMPREHENSION,
    Tag.ELEMENT,
    Tag.UNPACK,
    Tag.ITEM,
    Tag.STORE_ITEM,
)
ELEMENTS: dict[Typed, Type] = {
    Type.RANGE: Type.INT,
    Type.SIZES: Type.INT,
    Type.TENSOR: Type.TENSOR,
    Type.TENSORS: Type.TENSOR,
    Type.LAYERS: Type.LAYER,
}


class RefusedError(Exception):
    """The code is not shown to be TorchScript."""


def require(condition: object) -> None:
    """Give up on scripting unless a condition holds."""
    if not condition:
        raise RefusedError


def _one(types: Iterable[Typed | None]) -> Typed:
    """Return the only type among some, or refuse. TorchScript gives each value a single type."""
    found = set(types)
    only = found.pop() if len(found) == 1 else None
    if only is None:
        raise RefusedError
    return only


def can_be_scripted(trace: Value) -> bool:
    """Whether `torch.jit.script` accepts what a call of `trace` is given.

    A parameter without an annotation is a tensor, so no example may be a list or a dict.
    """
    subject, given = trace.argument(0), trace.arguments.get(1, "example_inputs")
    rows = definitions(given) if given else []
    examples = [e for row in rows for e in (row.operands if row.tag == Tag.CONTAINER else [row])]
    if not examples or any(is_a(example, CONTAINERS) for example in examples):
        return False
    compiler = Compiler()
    try:
        for pointee in subject.points_to:
            compiler.result(compiler.object(pointee), None)
    except RefusedError:
        return False
    return bool(subject.points_to)


class Compiler:
    """Compiles a function or module with all that it reaches, each of them once."""

    def __init__(self) -> None:
        self._results: dict[tuple[Body, Instance | None], Typed | None] = {}
        self._modules: set[Instance] = set()

    def object(self, pointee: Pointee) -> Typed:
        """Return the type of a Python object that scripted code refers to."""
        if type(pointee) is Function:
            require(pointee.body.name != "lambda")
            return pointee.body
        if type(pointee) is Instance:
            self._module(pointee)
            return pointee
        if type(pointee) is Allocation and (
            pointee.kind is Kind.TORCH_MODULE or pointee.maker == torchscript_api.MODULE_LIST
        ):
            return self._library_module(pointee)
        kind = kind_of(pointee)
        return _one([KINDS.get(kind) if kind else None])

    def _library_module(self, module: Allocation) -> Type:
        site, maker = module.site, module.maker
        if site is None or site.tag != Tag.CALL:
            raise RefusedError
        if maker not in (torchscript_api.SEQUENTIAL, torchscript_api.MODULE_LIST):
            first = next(iter(site.arguments.values), None)
            is_int = maker in torchscript_api.FLOAT_LAYERS and first and is_a(first, (Kind.INT,))
            require(maker in torchscript_api.LAYERS and not is_int)
            return Type.LAYER
        layers = list(items(site)) if maker == torchscript_api.MODULE_LIST else []
        for given in site.argument_values if maker == torchscript_api.SEQUENTIAL else ():
            layers += items(given.inner) if given.is_op("star") else [given]
        require(layers)
        for layer in layers:
            results = (self.result(self.object(o), [Type.TENSOR]) for o in layer.points_to)
            require(_one(results) is Type.TENSOR)
        return Type.LAYER if maker == torchscript_api.SEQUENTIAL else Type.LAYERS

    def _module(self, module: Instance) -> None:
        """Check all of a module: scripting compiles each property and submodule, used or not."""
        if module in self._modules:
            return
        self._modules.add(module)
        classes, outside = mro(module.cls)
        require(set(outside) == {torchscript_api.MODULE})
        for cls in classes:
            require(not is_mentioned_with(cls.file, sorted(torchscript_api.REWIRING)))
            for term in cls.frame.tagged(Tag.FUNCTION):
                method = cls.file.body(term.body_number)
                require(not is_property(method))
                for store in method.frame.tagged(Tag.STORE_ATTR):
                    for pointee in store.stored.points_to:
                        if not (type(pointee) is Allocation and pointee.kind is Kind.TUPLE):
                            part = self.object(pointee)
                            if type(part) is Instance:
                                self.result(part, None)

    def attribute(self, module: Instance, name: str) -> Typed:
        """Return the type of `self.name`, which only `__init__` may set, and under no test."""
        stores = instance_stores(module, name)
        require(all(store.body.name == "__init__" and not any(store.regions()) for store in stores))
        pointees = [pointee for store in stores for pointee in store.stored.points_to]
        return Type.BOOL if name == "training" else _one(map(self.object, pointees))

    def result(self, callee: Typed, given: list[Typed] | None) -> Typed:
        """Return the type that a call gives. Without arguments, only compile the callee."""
        if type(callee) is Instance:
            return self.method(callee, "forward", given)
        if isinstance(callee, Body):
            return self._function(callee, None, given)
        require(callee is Type.LAYER and given in (None, [Type.TENSOR]))
        return Type.TENSOR

    def method(self, module: Instance, name: str, given: list[Typed] | None) -> Typed:
        members = class_members(module.cls, name, exact=module.exact)
        methods = [member.defined_function for member in members]
        return _one(method and self._function(method, module, given) for method in methods)

    def _function(
        self, function: Body, module: Instance | None, given: list[Typed] | None
    ) -> Typed:
        checker = Checker(self, function, module)
        types = [checker.of(parameter) for parameter in function.frame.tagged(Tag.PARAM)]
        taken = types if module is None else types[1:]
        require(given is None or given == taken[: len(given)])
        if (function, module) not in self._results:
            self._results[function, module] = None  # Recursion is refused.
            self._results[function, module] = checker.check()
        return _one([self._results[function, module]])


class Checker:
    """Gives each term of one function its type."""

    def __init__(self, compiler: Compiler, function: Body, module: Instance | None) -> None:
        self._compiler, self._function, self._module = compiler, function, module
        self._types: dict[Value, Typed] = {}

    def check(self) -> Typed:
        """Return the type of the function's result."""
        function, frame = self._function, self._function.frame
        require(function.scope == Scope.FUNCTION and not decorations(function))
        for term in map(frame.value, range(len(frame.terms))):
            require(not reads_unset_variable(term))
            if term.tag == Tag.LOOP_PHI and has_start(term):
                _one(map(self.of, term.operands))
            elif term.tag == Tag.LOOP_PHI:
                require(not is_live(term))
            elif not _is_part_of_name(term) and (term.tag != Tag.PHI or is_live(term)):
                self.of(term)
        for region in function.code.regions:
            require(region.kind <= Block.ELSE)
            control = self.of(frame.value(region.control))
            require(region.kind == Block.FOR or control in OPERANDS)
            inner = (r for r in function.code.regions if region.first <= r.first < region.end)
            # A loop over modules is unrolled.
            require(control is not Type.LAYERS or all(r.exit == Exit.FALLS_THROUGH for r in inner))
        result = _one(self.of(term) for term in frame.tagged(Tag.RETURN))
        require(not function.code.returns or _annotated(function.code.returns) == result)
        return result

    def of(self, term: Value) -> Typed:
        if term not in self._types:
            self._types[term] = _one([self._inferred(term)])
        return self._types[term]

    def _inferred(self, term: Value) -> Typed | None:
        match term.tag:
            case Tag.PARAM:
                return self._parameter(term)
            case Tag.CONST:
                return self._compiler.object(term.points_to[0])
            case Tag.FREE:  # Of global variables, scripted code can read only functions.
                require(all(type(pointee) is Function for pointee in term.points_to))
                return _one(map(self._compiler.object, term.points_to))
            case Tag.ATTR:
                return self._attribute(term)
            case Tag.OP:
                return self._operator(term.symbol, list(map(self.of, term.operands)))
            case Tag.CALL:
                return self._call(term)
            case Tag.PHI | Tag.RETURN:
                return _one(map(self.of, term.operands))
            case Tag.LOOP_PHI:
                return self.of(term.initial) if has_start(term) else None
            case Tag.OPAQUE:  # An `assert`.
                is_test = len(term.inputs) == 1 and self.of(term.inner) in OPERANDS
                return Type.OPTION if is_test and not term.readers else None
        return self._container(term)

    def _parameter(self, parameter: Value) -> Typed | None:
        if self._module and parameter.index == 0:
            return self._module
        if is_variadic(parameter) or parameter.index >= self._function.code.positional:
            return None
        declared = _annotated(parameter.annotation) if parameter.annotation else Type.TENSOR
        definition = self._function.definition
        if parameter.index in definition.with_defaults:
            default = definition.operand(definition.with_defaults.index(parameter.index))
            require(default.tag == Tag.CONST and self.of(default) is declared)
        return declared

    def _attribute(self, read: Value) -> Typed | None:
        if is_library(read.root):
            names = [f"{name}.{read.identifier}" for name in library_names(read.base)]
            return _one(map(torchscript_api.CONSTANTS.get, names))
        owner = self.of(read.base)
        if type(owner) is Instance:
            return self._compiler.attribute(owner, read.identifier)
        require(owner is Type.TENSOR)
        return torchscript_api.TENSOR_ATTRIBUTES.get(read.identifier)

    def _operator(self, symbol: str, operands: list[Typed]) -> Type | None:
        if symbol in ("slice", "..."):
            return Type.OPTION if set(operands) <= {Type.INT, Type.OPTION} else None
        if symbol in ("==", "!=") and operands == [Type.SIZES] * 2:
            return Type.BOOL
        require(all(operand in OPERANDS for operand in operands))
        if symbol in ("not", "and", "or"):
            return Type.BOOL
        if Type.TENSOR in operands:
            return Type.TENSOR if symbol in (*ARITHMETIC, *COMPARISONS, *"@&|~") else None
        if symbol in COMPARISONS:
            return Type.BOOL
        require(symbol in ARITHMETIC and set(operands) <= {Type.INT, Type.FLOAT})
        return Type.FLOAT if symbol in ("/", "**") or Type.FLOAT in operands else Type.INT

    def _container(self, term: Value) -> Typed | None:
        """Return the type of a container, or of what is taken from one or put into it."""
        require(term.tag in CONTAINER_TAGS)
        parts = list(map(self.of, term.operands))
        if term.tag in (Tag.CONTAINER, Tag.COMPREHENSION):
            if term.container_type == "tuple":
                return tuple(parts)
            require(term.container_type == "list")
            lists: dict[Typed, Type] = {Type.TENSOR: Type.TENSORS, Type.INT: Type.SIZES}
            return lists.get(_one(parts or [Type.TENSOR]))  # An empty list is one of tensors.
        whole, key = parts[0], term.operand(-1 if len(parts) < 2 else 1)
        if isinstance(whole, tuple) and not isinstance(whole, Instance):
            position = term.position if term.tag == Tag.UNPACK else key.literal
            is_fixed = term.tag == Tag.UNPACK or (term.tag == Tag.ITEM and key.tag == Tag.CONST)
            fields: dict[object, Typed] = dict(enumerate(whole))
            return fields.get(position) if is_fixed else None
        if term.tag in (Tag.ELEMENT, Tag.UNPACK):
            is_list = whole in (Type.SIZES, Type.TENSORS)
            return ELEMENTS.get(whole) if is_list or term.tag == Tag.ELEMENT else None
        if whole is Type.TENSOR:
            keys = parts[1] if type(parts[1]) is tuple else (parts[1],)
            require(set(keys) <= {Type.INT, Type.OPTION, Type.TENSOR})
            return Type.TENSOR if all(part in OPERANDS for part in parts[2:]) else None
        require(term.tag == Tag.ITEM and whole in (Type.SIZES, Type.TENSORS))
        if key.is_op("slice"):
            return whole
        return ELEMENTS[whole] if parts[1] is Type.INT else None

    def _call(self, call: Value) -> Typed | None:
        callee, (positional, keywords, spread) = call.callee, call.arguments
        given = list(map(self.of, positional))
        require(not spread and all(name in torchscript_api.KEYWORDS for name, _ in keywords))
        if is_library(callee):
            name = _one_name(callee)
            if name in ("builtins.min", "builtins.max") and len(given) == 2:
                return _one(given) if given[0] in (Type.INT, Type.FLOAT) else None
            if name in ("torch.min", "torch.max"):
                return Type.TENSOR if len(call.inputs) == 2 else None
            require(name != "builtins.range" or set(given) == {Type.INT})
            return torchscript_api.FUNCTIONS.get(name)
        owner = self.of(call.receiver) if call.method else None
        if owner is Type.TENSOR:
            has_axis = len(call.inputs) > 1
            if call.method == "size":
                return Type.INT if has_axis else Type.SIZES
            if call.method in ("min", "max"):  # With an axis, they give a named tuple.
                return None if has_axis else Type.TENSOR
            return torchscript_api.TENSOR_METHODS.get(call.method or "")
        require(not keywords)
        if owner is Type.TENSORS:
            return Type.OPTION if call.method == "append" and given == [Type.TENSOR] else None
        if type(owner) is Instance and class_members(owner.cls, callee.identifier):
            return self._compiler.method(owner, callee.identifier, given)
        return self._compiler.result(self.of(callee), given)


def _one_name(callee: Value) -> str:
    names = library_names(callee)
    require(len(names) == 1)
    return names[0]


def _annotated(annotation: str) -> Type | None:
    return torchscript_api.ANNOTATIONS.get(annotation.removeprefix("torch."))


def _is_part_of_name(term: Value) -> bool:
    """Whether it is only called, or is a library that a longer name starts with."""
    is_named = term.tag in (Tag.FREE, Tag.ATTR) and bool(term.readers)
    return is_named and all(
        reader.inputs[0] == term.index
        and (reader.tag == Tag.CALL or (reader.tag == Tag.ATTR and is_library(term)))
        for reader in term.readers
    )
