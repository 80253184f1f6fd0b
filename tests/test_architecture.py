"""Imports run one way."""

import ast
import graphlib
import subprocess
import sys
from collections import Counter

import pytest
from harness import EXAMPLE, ROOT

PACKAGE = ROOT / "src" / "tensortune"
PROBES = PACKAGE / "monitor" / "startup" / "tensortune_probes"
"""They run under another name, so their imports are relative."""
CHECKER_LAYERS = "frontend semantic loops frameworks proofs edits rules engine".split()
"""Each may import only those before it."""
SEE_ONLY_THE_IR = ("semantic", "loops", "frameworks", "proofs")
MAX_MODULES = 25
MAY_IMPORT = {
    "__init__": ["api"],
    "__main__": ["cli"],
    "api": ["checker.engine.run"],
    "cli": ["__init__", "checker", "graph", "monitor", "optimize", "report"],
    "optimize.targets": ["graph", "optimize.models", "optimize.sources"],
    "optimize.runtimes": ["graph", "optimize.models", "optimize.sources"],
    "optimize.sources": ["graph", "optimize.models"],
    "optimize": ["graph"],
    "graph.explaining": ["graph"],
    "graph.rules": ["graph.analyses", "graph.view"],
    "graph.analyses": ["graph.view"],
    "graph.examples": ["graph.formats.tf.schemas", "graph.inputs", "graph.view"],
    "graph.loaders": ["graph.formats.tf.schemas", "graph.inputs"],
    "graph.profiling": [
        "graph.analyses",
        "graph.examples",
        "graph.loaders",
        "graph.inputs",
        "graph.view",
    ],
    "graph.formats": ["graph.inputs", "graph.view"],
    "graph.inputs": ["graph.view"],
    "monitor": [],
    "report": ["__init__"],
    "core": [],
    **{
        f"checker.{layer}": [f"checker.{below}" for below in CHECKER_LAYERS[:level]]
        for level, layer in enumerate(CHECKER_LAYERS)
    },
}
"""Beside itself and `core`. A part that is not listed may import nothing else."""


def name_of(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


def running_nodes(node):
    """Walk a tree, but not what only a type checker reads."""
    yield node
    if not (isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")):
        for child in ast.iter_child_nodes(node):
            yield from running_nodes(child)


def imported_names(path, walk=ast.walk):
    for node in walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0 or path.parent == PROBES, f"{path} has a relative import"
            package = f"tensortune.{name_of(PROBES / '__init__.py')}" if node.level else None
            module = ".".join(filter(None, [package, node.module]))
            yield from (f"{module}.{alias.name}" for alias in node.names)


MODULES = {name_of(path): path for path in sorted(PACKAGE.rglob("*.py"))}


def own_imports(module, walk=ast.walk):
    for imported in imported_names(MODULES[module], walk):
        package, _, name = imported.partition(".")
        if package == "tensortune":
            yield name if name in MODULES else name.rpartition(".")[0] or "__init__"


def is_within(module, part):
    return f"{module}.".startswith(f"{part}.")


def test_each_part_imports_only_the_parts_below_it():
    wrong = []
    for module in MODULES:
        part = next((p for p in MAY_IMPORT if is_within(module, p)), None)
        part = part or ".".join(module.split(".")[:2])
        allowed = [part, "core", *MAY_IMPORT.get(part, [])]
        wrong += [
            f"{module} imports {other}"
            for other in own_imports(module)
            if not any(is_within(other, each) for each in allowed)
        ]
    assert wrong == []


def imports_between(package):
    """Yield the pairs of a package's children of which the first imports the second."""
    depth = package.count(".") + 1
    for module in MODULES:
        for other in own_imports(module):
            if all(each.startswith(f"{package}.") for each in (module, other)):
                importer, imported = module.split(".")[depth], other.split(".")[depth]
                if importer != imported:
                    yield importer, imported


def test_the_analysis_sees_only_the_ir_of_the_front_end():
    seen = {
        other
        for module in MODULES
        if any(is_within(module, f"checker.{layer}") for layer in SEE_ONLY_THE_IR)
        for other in own_imports(module)
        if is_within(other, "checker.frontend")
    }
    assert seen == {"checker.frontend.ir"}


def test_no_framework_imports_another():
    """All of them take NumPy's arrays, and `models` is about them all."""
    pairs = set(imports_between("checker.frameworks"))
    assert {pair for pair in pairs if pair[0] != "models" and pair[1] != "numpy"} == set()


@pytest.mark.parametrize("framework", ["tensorflow", "torch"])
def test_no_rule_imports_another(framework):
    assert {other for _, other in imports_between(f"checker.rules.{framework}")} <= {"shared"}
    assert {other for _, other in imports_between("checker.rules")} == {"api", "shared"}


def test_no_folder_is_crowded():
    counts = Counter(path.parent for path in MODULES.values() if path.stem != "__init__")
    assert {folder.name: n for folder, n in counts.items() if n > MAX_MODULES} == {}


def test_no_import_cycles():
    graph = {module: set(own_imports(module, running_nodes)) for module in MODULES}
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("checker.frontend.ir") < order.index("checker.engine.run")


def test_only_lowering_and_fixes_see_syntax_trees():
    """A reader also evaluates the sizes in a .pt2 file, which are Python expressions.

    The TorchScript target rewrites the branches of a model's own functions.
    """
    users = {
        ".".join(module.split(".")[:2])
        for module, path in MODULES.items()
        if any(is_within(name, "ast") for name in imported_names(path))
    }
    assert users == {
        "checker.frontend",
        "checker.edits",
        "checker.rules",
        "checker.proofs",
        "graph.formats",
        "optimize.targets",
    }


@pytest.mark.parametrize("path", sorted(PROBES.parent.rglob("*.py")), ids=lambda path: path.stem)
def test_probes_need_only_the_standard_library_of_an_old_python(path):
    tree = ast.parse(path.read_bytes(), feature_version=(3, 7))
    absolute = [n for n in ast.walk(tree) if isinstance(n, ast.ImportFrom) and not n.level]
    names = [node.module for node in absolute]
    names += [a.name for node in ast.walk(tree) if isinstance(node, ast.Import) for a in node.names]
    assert {name.partition(".")[0] for name in names} <= sys.stdlib_module_names


@pytest.mark.parametrize("arguments", [["check", EXAMPLE], ["rule", "TT101"]])
def test_commands_try_to_import_no_framework(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "tensortune", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, timeout=120).stderr
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "click" in packages
    assert packages.isdisjoint({"tensorflow", "keras", "tf_keras", "numpy", "torch"})
