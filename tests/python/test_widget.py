"""The example notebook in a kernel, and the widget in a JupyterLab that the test starts."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from selenium.webdriver import Keys

import lowdim
from browser import started
from kinds import kinds_of, wines

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
CELLS = [
    """import lowdim
from kinds import kinds_of, wines
table = wines(kinds_of(90, 70, 50))
table.loc[0, "acid"] = None
found = lowdim.explore(table, missing="drop")
(widget := found.widget())""",
    "print('chosen', widget.selection[0], len(found.subset(widget.selection).rows))",
    "widget.selection = found.rows['cluster'] == 2",
]


def test_the_notebook_runs(tmp_path, sentence_model):
    notebook = nbformat.read(ROOT / "examples/topics.ipynb", 4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    _, *steps = (cell for cell in notebook.cells if cell.cell_type == "code")
    shown = [cell.outputs[-1]["data"]["text/html"] for cell in steps]
    assert shown[0].startswith("<iframe") and "parcel" in shown[1] and "novelty" in shown[3]
    lines = [line for cell in steps for line in cell.source.splitlines()]
    assert len(lines) <= 8


def test_a_selection_takes_what_a_subset_takes():
    widget = lowdim.explore(wines(kinds_of(60, 50))).widget()
    assert widget.selection == []
    widget.selection = 1
    assert widget.selection == list(range(60, 110))
    with pytest.raises(ValueError, match="`selection`: positions must lie"):
        widget.selection = [110]


@contextmanager
def jupyter_lab(folder):
    """Its address, on a port of its own choice. Its settings stay in `folder`."""
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    paths = [str(Path(__file__).parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | dict.fromkeys(names, str(folder / "settings"))
    environment |= {"JUPYTER_TOKEN": secrets.token_hex(), "PYTHONPATH": os.pathsep.join(paths)}
    flags = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *flags], cwd=folder, env=environment
    )
    try:
        for _ in range(1200):
            if any((folder / "settings").glob("jpserver-*-open.html")) or server.poll() is not None:
                break
            time.sleep(0.1)
        (found,) = (folder / "settings").glob("jpserver-*.json")
        yield "{url}lab/tree/map.ipynb?token={token}".format(**json.loads(found.read_text()))
    finally:
        server.terminate()
        server.wait(60)


def test_a_selection_goes_both_ways_in_jupyter_lab(tmp_path):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = list(map(nbformat.v4.new_code_cell, CELLS))
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "map.ipynb")
    with started(tmp_path, is_offline=False) as browser, jupyter_lab(tmp_path) as address:
        chrome = browser.chrome
        chrome.set_window_size(1500, 1400)
        chrome.get(address)

        def run_cell(at):
            chrome.switch_to.default_content()
            editor = chrome.find_elements("css selector", ".jp-Cell .cm-content")[at]
            editor.click()
            editor.send_keys(Keys.CONTROL, Keys.ENTER)

        def enter_page():
            chrome.switch_to.frame(browser.wait(lambda: browser.find("iframe[title=Map]")))

        browser.wait(lambda: "Idle" in browser.text("#jp-main-statusbar"))
        run_cell(0)
        enter_page()
        browser.wait(lambda: browser.text("#count") == "209 rows")
        browser.find("#clusters tr:nth-child(3) td button").click()
        browser.wait(lambda: browser.text("#count") == "70 of 209 rows")
        run_cell(1)
        browser.wait(lambda: "chosen 90 70" in browser.text(".jp-OutputArea-output"))
        run_cell(2)
        enter_page()
        browser.wait(lambda: browser.text("#count") == "50 of 209 rows")
        assert browser.table("rows")[1][0] == "160"
