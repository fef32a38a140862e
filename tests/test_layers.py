"""Packages import one way. Imports inside functions, and those only for typing, count like any other."""

import ast
from graphlib import TopologicalSorter

from support import ROOT

# Lowest first. Each may import only from the lines above its own, and from itself.
LAYERS = [
    {"errors", "choices", "snapshot", "children"},
    {"listing"},
    {"catalog"},
    {"text", "keys", "turns", "private_files"},
    {"languages", "money", "settings", "pictures", "relevance"},
    {"agent", "briefs"},
    {"providers"},
    {"research", "sites"},
    {"checks"},
    {"storage"},
    {"guards", "reports", "materials"},
    {"pipelines", "desk"},
    {"publishing", "simulator", "comparing", "learning", "figures"},
    {"tasks", "demo"},
    {"flows"},
    {"dashboard", "cli"},
    {"__init__", "__main__"},
]
RANK = {name: rank for rank, layer in enumerate(LAYERS) for name in layer}
ONLY_IN = {
    "prefect": {"tasks", "flows", "cli"},
    "streamlit": {"dashboard"},
    "nightdesk.desk": {"tasks", "flows", "cli"},
}


def imports_by_module():
    files = {file: file.relative_to(ROOT / "src/nightdesk") for file in (ROOT / "src/nightdesk").rglob("*.py")}
    files |= {
        file: file.relative_to(ROOT) for top in ("flows", "tasks", "dashboard") for file in (ROOT / top).glob("*.py")
    }
    found = {}
    for file, relative in files.items():
        imported = found[".".join(("nightdesk", *relative.with_suffix("").parts))] = set()
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{file} has a relative import"
                imported.update(f"{node.module}.{alias.name}" for alias in node.names)
    return found


def package_of(name):
    return name.split(".")[1]


def test_every_package_imports_only_from_the_layers_below_it():
    upward = [
        f"{module} imports {name}"
        for module, imported in imports_by_module().items()
        for name in imported
        if name.startswith("nightdesk.")
        and package_of(name) != package_of(module)
        and RANK[package_of(name)] >= RANK[package_of(module)]
    ]
    assert upward == []


def test_the_core_knows_neither_prefect_nor_streamlit_nor_the_desk():
    strays = [
        f"{module} imports {name}"
        for module, imported in imports_by_module().items()
        for name in imported
        for guarded, allowed in ONLY_IN.items()
        if f"{name}.".startswith(f"{guarded}.") and package_of(module) not in allowed
    ]
    assert strays == []


def test_no_modules_import_each_other_in_a_circle():
    modules = imports_by_module()
    graph = {
        module: {name if name in modules else name.rpartition(".")[0] for name in imported} & modules.keys()
        for module, imported in modules.items()
    }
    assert len(list(TopologicalSorter(graph).static_order())) == len(modules)
