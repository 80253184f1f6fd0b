"""Imports run one way."""

import ast
import graphlib
import subprocess
import sys
from collections import Counter
from functools import cache

import pytest
from harness import EXAMPLE, ROOT

PACKAGE = ROOT / "src" / "tensortune"
PROBES = PACKAGE / "monitor" / "startup" / "tensortune_probes"
"""They run under another name, so their imports are relative."""
LAYERS = {
    "checker": "frontend semantic loops frameworks proofs edits rules engine",
    "optimize": """types formats model_files output_dir pytorch targets runtimes inputs verify bench
        candidates model_clues serving prepare evaluation ranking selection optimize compare""",
    "graph": "ir inputs formats tf_example analyses rules loaders profiling analyze",
    "report": "printable json_stream text_tables html check run graph optimize",
}
"""Each child of these packages may import only those before it."""
MAY_IMPORT = {
    "__init__": ["api"],
    "__main__": ["cli"],
    "api": ["checker.engine.run"],
    "cli": ["__init__", "checker", "graph", "monitor", "optimize", "report"],
    "optimize": ["graph"],
    "report": ["__init__"],
}
"""Beside itself and `core`. A part that is not listed may import nothing else."""
SEE_ONLY_THE_IR = ("semantic", "loops", "frameworks", "proofs")
KNOW_FORMATS = ("formats", "types", "pytorch", "runtimes", "targets")
"""The rest of `optimize` is its driver."""
MAX_MODULES = 25


def name_of(path):
    return ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__")


def running_nodes(node):
    """Walk a tree, but not what only a type checker reads."""
    yield node
    if not (isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")):
        for child in ast.iter_child_nodes(node):
            yield from running_nodes(child)


@cache
def imported_names(path, walk):
    return list(_imported_names(path, walk))


def _imported_names(path, walk):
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
        part = module.partition(".")[0]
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


@pytest.mark.parametrize("package", LAYERS)
def test_each_layer_imports_only_the_layers_below_it(package):
    level = LAYERS[package].split().index
    assert {(a, b) for a, b in imports_between(package) if level(a) < level(b)} == set()


def test_the_analyses_of_a_graph_know_no_format():
    pairs = imports_between("graph")
    assert {b for a, b in pairs if a in ("analyses", "rules")} == {"ir", "analyses"}


def test_no_runtime_imports_another_or_a_target():
    others = {other for _, other in imports_between("optimize.runtimes")}
    assert others == {"spec", "registry", "client", "worker", "torch_calls", "onnx"}
    assert {a for a, b in imports_between("optimize.runtimes") if b == "onnx"} == {"cuda"}
    assert ("runtimes", "targets") not in set(imports_between("optimize"))


def test_nothing_depends_on_the_torchscript_target():
    """It holds all conversion by `torch.jit`, which is deprecated."""
    package = "optimize.targets.torchscript"
    users = {m for m in MODULES if any(is_within(other, package) for other in own_imports(m))}
    assert users and all(is_within(user, package) for user in users)


def test_the_driver_of_optimize_tests_no_format_by_name():
    tests = [
        f"{module}: {ast.unparse(node)}"
        for module, path in MODULES.items()
        if module.startswith("optimize.") and module.split(".")[1] not in KNOW_FORMATS
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Compare) and ast.unparse(node.left).endswith("format")
        if ast.unparse(node.comparators[0]) not in ("runtime.formats", "formats")
    ]
    assert tests == []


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
        if any(is_within(name, "ast") for name in imported_names(path, ast.walk))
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
