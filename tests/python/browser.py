"""Debian's chromium, without a network, on a page from the disk or of a server on this machine."""

import os
import shutil
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.support.ui import Select, WebDriverWait


@contextmanager
def started(downloads, is_offline=True):
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        assert not os.environ.get("CI"), "CI must test the page: install chromium-driver."
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in (
        "--headless=new",
        "--no-sandbox",  # Which root cannot have.
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--enable-unsafe-swiftshader",  # WebGL without a graphics card.
        "--window-size=1200,850",
    ):
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        if is_offline:
            chrome.set_network_conditions(offline=True, latency=0, throughput=0)
        yield Browser(chrome, downloads)


class Browser:
    """What a user does on a page, by real mouse and key events."""

    def __init__(self, chrome, downloads):
        self.chrome, self.downloads = chrome, downloads

    def open(self, path, in_frame=False):
        self.chrome.get(path.resolve().as_uri())
        if in_frame:
            self.chrome.switch_to.frame(0)
        self.wait(lambda: self.text("#count").endswith("rows"))

    def wait(self, condition):
        return WebDriverWait(self.chrome, 60, 0.05).until(lambda _: condition())

    def errors(self):
        return [entry["message"] for entry in self.chrome.get_log("browser")]

    def find(self, selector):
        return self.chrome.find_element("css selector", selector)

    def texts(self, selector):
        code = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.chrome.execute_script(code, selector)

    def text(self, selector):
        return "".join(self.texts(selector))

    def table(self, name):
        code = "return [...arguments[0].rows].map((r) => [...r.cells].map((c) => c.textContent))"
        return self.chrome.execute_script(code, self.find(f"#{name}"))

    def of_map(self, expression):
        return self.chrome.execute_script(
            f"const map = arguments[0]; return {expression}", self.find("#map")
        )

    def move_to(self, actions, x, y):
        """To a place on the map."""
        (left, right), (bottom, top) = self.of_map(
            "[map.layout.xaxis.range, map.layout.yaxis.range]"
        )
        box = self.find(".nsewdrag").rect
        actions.w3c_actions.pointer_action.move_to_location(
            round(box["x"] + box["width"] * (x - left) / (right - left)),
            round(box["y"] + box["height"] * (top - y) / (top - bottom)),
        )
        return actions

    def hover(self, x, y):
        def shown():
            self.move_to(ActionChains(self.chrome, 50), x, y).move_by_offset(1, 0).perform()
            return self.find("#tip").is_displayed() and self.table("tip")

        return self.wait(shown)

    def lasso(self, *corners):
        before = self.text("#count")
        actions = self.move_to(ActionChains(self.chrome, 120), *corners[0]).click_and_hold()
        for corner in corners[1:]:
            self.move_to(actions, *corner)
        actions.release().perform()
        self.wait(lambda: self.text("#count") != before)

    def search(self, query):
        before = self.text("#count")
        self.find("#search").send_keys(query)
        self.wait(lambda: self.text("#count") != before)

    def color_by(self, name):
        Select(self.find("#color")).select_by_visible_text(name)
        self.wait(lambda: self.text("#key summary") == name)

    def shown_names(self):
        """Each name on the map, with its left, top, right and bottom."""
        code = """return [...document.querySelectorAll("#names button:not([hidden])")].map((e) => {
            const box = e.getBoundingClientRect();
            return [e.textContent, [box.left, box.top, box.right, box.bottom]];
        })"""
        return dict(self.chrome.execute_script(code))

    def click_text(self, text):
        self.chrome.find_element("xpath", f"//button[not(@hidden)][.='{text}']").click()

    def download(self):
        path = self.downloads / "chosen.csv"
        path.unlink(missing_ok=True)
        self.find("#download").click()
        self.wait(lambda: path.exists() and path.stat().st_size)
        return path
