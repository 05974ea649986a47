"""The examples in the README, the manual and the docstrings run as they are written.

The blocks of a page run in order, in one folder and one namespace: `python` blocks whole, and of
shell blocks the `lowdim` commands. `<!-- not run -->` on the line above a block leaves it out.
"""

import doctest
import importlib
import pkgutil
import re
import shlex
from pathlib import Path

import pytest
from matplotlib import pyplot

import lowdim
from lowdim.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "CHANGELOG.md"]
BLOCK = re.compile(r"^(?<!<!-- not run -->\n)```(\w+)\n(.*?)^```$", re.M | re.S)
MODULES = [
    module.name
    for module in pkgutil.walk_packages(lowdim.__path__, "lowdim.")
    if not module.name.endswith("__main__")
]


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


def run_doctest(test):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(test).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_page(page, request):
    if page.name == "texts.md":
        request.getfixturevalue("sentence_model")
    elif page.name == "cells.md":
        pytest.importorskip("scanpy")
    text = page.read_text(encoding="utf-8")
    namespace = {}
    for language, code in BLOCK.findall(text):
        if language == "pycon" or code.startswith(">>>"):
            run_doctest(doctest.DocTestParser().get_doctest(code, namespace, page.name, None, 0))
        elif language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language in ("sh", "bash", "console"):
            for command in re.findall(r"(?:^|\$ |&& )lowdim (.*)", code.replace("\\\n", ""), re.M):
                assert main(shlex.split(command, comments=True)) == 0, command


@pytest.mark.slow
def test_docstrings():
    finder = doctest.DocTestFinder()
    tests = [test for name in MODULES for test in finder.find(importlib.import_module(name))]
    assert any(test.examples for test in tests)
    for test in tests:
        run_doctest(test)


def test_the_api_page_names_everything_public():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    listed = re.findall(r"^   (\w+)$", page, re.M)
    assert {*listed, "__version__"} == {*lowdim.__all__, "plot", "reference"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_changelog_begins_with_this_release():
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert re.findall("^## (.*)", changelog, re.M)[0] == lowdim.__version__
