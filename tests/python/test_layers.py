"""Imports and includes point one way, as docs/architecture.md has it."""

import ast
import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "python/lowdim"
HEIGHTS = {
    "base": 0,
    "kernels": 1,
    "linalg": 2,
    "eigs": 3,
    "graph": 3,
    "layout": 3,
    "optimize": 3,
    "distance": 4,
    "neighbors": 5,
    "loss": 5,
    "knn_graph": 6,
    "quality": 7,
    "space": 7,
    "mds": 8,
    "extend": 8,
    "nndp": 9,
    "spectral": 9,
    "lle": 10,
    "clustering": 10,
    "neighbor_map": 11,
    "nndp_map": 12,
}
#: The folder that implements each public header.
HOMES = {
    "base": ["context", "plan", "rows", "types"],
    "distance": ["distance", "table"],
    "kernels": ["simd"],
    "neighbors": ["neighbors"],
    "knn_graph": ["neighbor_graph", "geodesic"],
    "eigs": ["eigen_options"],
    "quality": ["metrics"],
    "mds": ["ordination"],
    "nndp": ["nndp"],
    "nndp_map": ["nndp_map"],
    "space": ["whitening"],
    "extend": ["atlas"],
    "clustering": ["clustering"],
    "spectral": ["spectral", "projection"],
    "neighbor_map": ["neighbor_map"],
}


def includes(folder):
    found = [
        (path.name, name)
        for path in (ROOT / "cpp" / folder).rglob("*.?pp")
        for name in re.findall(r'^#include ["<](.*)[">]', path.read_text(encoding="utf-8"), re.M)
    ]
    assert found
    return found


def imports(paths):
    found = set()
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, path
                found |= {f"{node.module}.{alias.name}" for alias in node.names}
    assert found
    return found


@pytest.mark.parametrize("folder", sorted(path.name for path in (ROOT / "cpp/src").iterdir()))
def test_a_folder_of_the_core_includes_only_those_below_it(folder):
    home_of = {f"lowdim/{name}.hpp": home for home, names in HOMES.items() for name in names}
    for file, name in includes(f"src/{folder}"):
        assert "pybind11" not in name, file
        used = home_of[name] if name.startswith("lowdim/") else name.split("/")[0]
        assert used == folder or HEIGHTS.get(used, -1) < HEIGHTS[folder], (file, name)


def test_public_headers_need_only_eigen_and_the_standard_library():
    for file, name in includes("include"):
        assert re.fullmatch(r"lowdim/.*|Eigen/.*|[a-z_]+", name), (file, name)


def test_no_name_that_eigen_5_has_dropped():
    """Eigen::indexing::all and Eigen::indexing::last are in both."""
    for path in (p for top in ("cpp", "tests", "bench") for p in (ROOT / top).rglob("*.?pp")):
        assert not re.search(r"Eigen::(all|last)\b", path.read_text(encoding="utf-8")), path


def test_the_bindings_see_only_public_headers():
    for file, name in includes("bindings"):
        assert name.split("/")[0] not in HEIGHTS, (file, name)


def test_the_reference_needs_only_numpy():
    for name in imports(PACKAGE.glob("reference/*.py")):
        known = name.split(".")[0] in {"numpy", *sys.stdlib_module_names}
        assert known or name.startswith("lowdim.reference."), name


#: From the bottom up. A part imports only those before it, and the compiled core.
PYTHON_LAYERS = [
    "_wording",
    "_frames",
    "_validation",
    "_runtime",
    "_io",
    "datasets",
    "metrics",
    "_neighbors",
    "_groups",
    "_audit",
    "_features",
    "_estimators",
    "_tables",
    "_read",
    "plot",
    "_explore",
    "_load",
    "_moved",
    "cli",
]


def sources(part):
    return list(PACKAGE.glob(f"{part}/**/*.py")) or [PACKAGE / f"{part}.py"]


def test_every_part_of_the_package_has_its_layer():
    parts = {
        path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")
    }
    assert parts - {"__init__", "__main__", "reference"} == {*PYTHON_LAYERS}


@pytest.mark.parametrize("part", PYTHON_LAYERS)
def test_python_imports_point_down(part):
    above = {"reference", *PYTHON_LAYERS[PYTHON_LAYERS.index(part) + 1 :]}
    for name in imports(sources(part)):
        assert not name.startswith("lowdim.") or name.split(".")[1] not in above, name


@pytest.mark.parametrize("part", PYTHON_LAYERS[:-1])
def test_only_the_command_knows_flags_and_prints(part):
    assert "argparse" not in {name.split(".")[0] for name in imports(sources(part))}
    for path in sources(part):
        text = path.read_text(encoding="utf-8").replace("biom convert --to-tsv", "")
        assert not re.search(r"(?<![\w-])--[a-z]|^ *print\(", text, re.M), path


def test_no_two_types_of_the_core_share_a_name():
    """The linker would silently give one the other's inline functions."""
    seen = {}
    for path in (ROOT / "cpp").rglob("*.?pp"):
        text = path.read_text(encoding="utf-8")
        text = re.sub(r"^namespace \{$.*?^\}  // namespace$", "", text, flags=re.M | re.S)
        space = re.findall(r"^namespace (\S+) \{$", text, re.M)[:1]
        for name in re.findall(r"^(?:class|struct) (\w+)(?: final)?(?: : [^{]*)? \{", text, re.M):
            assert seen.setdefault((*space, name), path) == path, name
    assert len(seen) > 100


def test_no_alias_sets_an_alignment():
    """GCC drops it in `auto` and in templates, and the aligned moves that follow crash."""
    for path in (ROOT / "cpp").rglob("*.?pp"):
        text = re.sub("//.*", "", path.read_text(encoding="utf-8"))
        assert not re.search(r"\b(typedef|using) [^;]*\baligned\(", text), path
