"""The type stubs describe the compiled core as it is."""

import ast
import re
from importlib.resources import files

import pytest

from lowdim import _core

STUB = ast.parse("".join(part.read_text() for part in (files("lowdim") / "_core").iterdir()))
CLASSES = {node.name: node for node in STUB.body if isinstance(node, ast.ClassDef)}


def declared(scope):
    """Each name of a module or class in the stub, with its definitions."""
    names = {}
    for node in scope.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.setdefault(node.name, []).append(node)
        elif isinstance(node, ast.AnnAssign):
            names[node.target.id] = [node]
    return names


def public(names):
    return {name for name in names if not name.startswith("_")}


def bound_arguments(function):
    """The argument names of each overload, from the signatures that pybind11 writes."""
    signatures = re.findall(rf"^(?:\d+\. )?{function.__name__}\((.*)\) ->", function.__doc__, re.M)
    overloads = {tuple(re.findall(r"(?:^|, )(\w+): ", signature)) for signature in signatures}
    return overloads - {()} or {()}


@pytest.mark.parametrize("name", ["_core", *CLASSES])
def test_names_and_arguments_agree(name):
    scope, runtime = (CLASSES[name], getattr(_core, name)) if name in CLASSES else (STUB, _core)
    names = declared(scope)
    is_enum = hasattr(runtime, "__members__")
    assert public(names) == public(runtime.__members__ if is_enum else vars(runtime))
    for member, nodes in names.items():
        function = getattr(runtime, member)
        if not isinstance(nodes[0], ast.FunctionDef) or isinstance(function, property):
            continue
        groups = [[*n.args.posonlyargs, *n.args.args, *n.args.kwonlyargs] for n in nodes]
        stated = [[argument.arg for argument in group] for group in groups]
        for overload in bound_arguments(function):
            # An argument that the binding leaves unnamed is called arg0, arg1 and so on.
            pattern = re.sub(r"\barg\d+\b", r"\\w+", " ".join(overload))
            assert any(re.fullmatch(pattern, " ".join(s)) for s in stated), (member, overload)


def test_the_package_is_marked_as_typed():
    assert (files("lowdim") / "py.typed").is_file()
