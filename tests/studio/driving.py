"""One way to drive Chromium and Firefox, as a person would: by real clicks and keys on what can be seen."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

import pytest

webdriver = pytest.importorskip("selenium.webdriver")
errors = pytest.importorskip("selenium.common.exceptions")
Keys = webdriver.Keys

PATIENCE = 40  # seconds
PROGRAMS = {"chromium": ("chromium", "chromedriver"), "firefox": ("firefox-esr", "geckodriver")}
# The page was redrawn between finding an element and using it.
MOVED = (
    errors.StaleElementReferenceException,
    errors.ElementClickInterceptedException,
    errors.ElementNotInteractableException,
    errors.MoveTargetOutOfBoundsException,
)
LISTEN = """
window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
window.alert = (text) => faults.push(`alert ${text}`);
"""
FIND = """
const [selector, text] = arguments;
const caption = (each) => [...each.childNodes].map((node) => (node.nodeName === "KBD" ? "" : node.textContent));
return [...document.querySelectorAll(selector)]
  .filter((each) => each.type === "file" || each.checkVisibility())
  .filter((each) => text === null || (each.ariaLabel ?? caption(each).join("")) === text);
"""
# WebDriver cannot drag from the desktop, so for Firefox real files are put in entries of the browser's own shape.
DROP_IN_FIREFOX = """
const [target, input, paths] = arguments;
const files = [...input.files];
input.remove();
function entriesOf(listed) {
  return [...Map.groupBy(listed, ([steps]) => steps[0])].map(([name, inner]) => {
    if (inner[0][0].length === 1) return { name, isFile: true, file: (give) => give(inner[0][1]) };
    const left = entriesOf(inner.map(([steps, file]) => [steps.slice(1), file]));
    return { name, isFile: false, createReader: () => ({ readEntries: (give) => give(left.splice(0, 2)) }) };
  });
}
const items = entriesOf(paths.map((path, at) => [path.split("/"), files[at]]))
  .map((entry) => ({ kind: "file", webkitGetAsEntry: () => entry }));
const drop = new Event("drop", { bubbles: true, cancelable: true });
target.dispatchEvent(Object.assign(drop, { dataTransfer: { items, files } }));
"""


def start_browser(name, camera, downloads):
    """It can reach nothing but this machine. Chromium's camera shows the file `camera`, and Firefox's plain colours."""
    program, driver = map(shutil.which, PROGRAMS[name])
    if not program or not driver:
        pytest.skip(f"needs {' and '.join(PROGRAMS[name])} on PATH")
    os.environ["no_proxy"] = ",".join(filter(None, [os.environ.get("no_proxy"), "localhost"]))  # for the driver
    if name == "firefox":
        options = webdriver.FirefoxOptions()
        options.add_argument("--headless")
        preferences = {
            "media.navigator.streams.fake": True,
            "media.navigator.permission.disabled": True,
            "network.dns.disabled": True,
            "browser.download.folderList": 2,
            "browser.download.dir": str(downloads),
            "ui.prefersReducedMotion": 1,
            "dom.ipc.processPrelaunch.enabled": False,
        }
        for key, value in preferences.items():
            options.set_preference(key, value)
        options.binary_location = program
        options.enable_bidi = True
        options.proxy = webdriver.Proxy({"proxyType": "direct"})
        return webdriver.Firefox(options, webdriver.FirefoxService(driver))
    options = webdriver.ChromeOptions()
    flags = "headless no-sandbox disable-gpu disable-dev-shm-usage disable-component-update"
    flags += " force-prefers-reduced-motion use-fake-device-for-media-stream"
    for flag in [*flags.split(), f"use-file-for-fake-video-capture={camera}"]:
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.binary_location = program
    options.proxy = webdriver.Proxy({"proxyType": "direct"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


def region(name):
    return '[aria-label="{}"]'.format(name.replace('"', '\\"'))


class Page:
    def __init__(self, driver, downloads):
        self.driver = driver
        self.downloads = downloads
        self.is_chromium = driver.name != "firefox"

    def open(self, address, ready="main[data-screen]:not([data-screen=''])", camera=True):
        if self.is_chromium:
            setting = "granted" if camera else "denied"
            self.driver.execute_cdp_cmd("Browser.setPermission", {"permission": {"name": "camera"}, "setting": setting})
        self.resize(1280)
        self.driver.get(address)
        self.run(LISTEN)
        self.find(ready)
        return self

    def open_beside(self, address):
        """In another tab, as starting the studio does."""
        first = self.driver.current_window_handle
        self.driver.switch_to.new_window("tab")
        self.driver.get(address)
        self.driver.close()
        self.driver.switch_to.window(first)

    def reload(self):
        self.driver.refresh()
        self.run(LISTEN)

    def close(self):
        """What went wrong on the page meanwhile, and whatever it asked of another host."""
        faults = self.run("return window.faults ?? []")
        asked = self.run("return performance.getEntriesByType('resource').map((each) => each.name)")
        self.driver.get("about:blank")
        return faults + [each for each in asked if not each.startswith(("http://127.0.0.1:", "blob:", "data:"))]

    def resize(self, width, height=800):
        if self.is_chromium:
            size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
            self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        else:
            context = self.driver.current_window_handle
            self.driver.browsing_context.set_viewport(context=context, viewport={"width": width, "height": height})

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def until(self, condition, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with suppress(*MOVED):
                if result := condition():
                    return result
            time.sleep(0.1)
        pytest.fail(f"It never happened. The page says:\n{self.text('body')}\n{self.run('return window.faults')}")

    def all(self, selector, text=None):
        return self.run(FIND, selector, text)

    def find(self, selector, text=None):
        return self.until(lambda: self.all(selector, text))[0]

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText)", selector)

    def text(self, selector="main"):
        return "\n".join(self.texts(selector))

    def shows(self, text, selector="body", seconds=PATIENCE):
        self.until(lambda: text in self.text(selector), seconds)

    def lacks(self, text, selector="main"):
        self.until(lambda: text not in self.text(selector))

    def counts(self, selector, count):
        self.until(lambda: len(self.all(selector)) == count)

    def use(self, selector, action, text=None):
        """Does something to the first such element, once there is one."""

        def attempt():
            if found := self.all(selector, text):
                self.run("arguments[0].scrollIntoView({ block: 'center' })", found[0])
                action(found[0])
            return found

        self.until(attempt)

    def press(self, text, within=""):
        self.use(f"{within} :is(a, button:enabled:not([aria-busy=true]))", lambda each: each.click(), text)

    def double_click(self, text, within="", between=lambda: None):
        """`between` may wait for the page to change under the pointer, and the second click still counts as that."""
        element = self.find(f"{within} button", text)
        self.run("arguments[0].scrollIntoView({ block: 'center' })", element)
        box = self.run("return arguments[0].getBoundingClientRect().toJSON()", element)
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        if not self.is_chromium:
            webdriver.ActionChains(self.driver, 0).move_to_element(element).double_click().perform()
            between()
            return
        for count in (1, 2):
            for kind in ("mousePressed", "mouseReleased"):
                event = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": count}
                self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)
            if count == 1:
                between()

    def point(self, selector, at, to=None):
        """Clicks `at` a place in shares of the element, or drags from there `to` another."""

        def act(element):
            size = element.size
            places = (at, at if to is None else to)
            start, end = (((x - 0.5) * size["width"], (y - 0.5) * size["height"]) for x, y in places)
            chain = webdriver.ActionChains(self.driver, 0).move_to_element_with_offset(element, *map(round, start))
            chain.click_and_hold().move_to_element_with_offset(element, *map(round, end)).release().perform()

        self.use(selector, act)

    def keys(self, *keys):
        webdriver.ActionChains(self.driver, 0).send_keys(*keys).perform()

    def undo(self):
        webdriver.ActionChains(self.driver, 0).key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).perform()

    def answer(self, name):
        """Types into the dialog that asks for a name."""
        self.type("Name", name + Keys.ENTER)

    def type(self, label, text):
        self.use(f"input{region(label)}", lambda field: (field.clear(), field.send_keys(text)))

    def select(self, label, text):
        def choose(menu):
            next(each for each in menu.find_elements("tag name", "option") if each.text == text).click()

        self.use(f"select{region(label)}", choose)

    def slide(self, label, value):
        moving = "arguments[0].value = arguments[1]; for (const kind of ['input', 'change']) "
        moving += "arguments[0].dispatchEvent(new Event(kind))"
        self.run(moving, self.find(f"input{region(label)}"), value)

    def go(self, screen):
        self.press(screen, "nav")
        self.find(f"main[data-screen={screen.lower()}]")

    def dismiss(self):
        self.run("document.getElementById('notices').replaceChildren()")

    def choose(self, within, *paths):
        """In the file chooser, or for a folder in the folder chooser."""
        kind = "[webkitdirectory]" if Path(paths[0]).is_dir() else ":not([webkitdirectory])"
        self.use(f"{within} input[type=file]{kind}", lambda field: field.send_keys("\n".join(map(str, paths))))

    def drop(self, selector, *paths):
        """Files and folders, as from the desktop."""

        def in_chromium(target):
            x, y = self._middle(target, lower=0.02)
            data = {"items": [], "files": [*map(str, paths)], "dragOperationsMask": 1}
            for kind in ("dragEnter", "dragOver", "drop"):
                self.driver.execute_cdp_cmd("Input.dispatchDragEvent", {"type": kind, "x": x, "y": y, "data": data})

        def in_firefox(target):
            files = {file: path.parent for path in paths for file in [path, *path.rglob("*")] if file.is_file()}
            made = "Object.assign(document.createElement('input'), { type: 'file', multiple: true, hidden: true })"
            field = self.run(f"return document.body.appendChild({made})")
            field.send_keys("\n".join(map(str, files)))
            self.run(DROP_IN_FIREFOX, target, field, [file.relative_to(top).as_posix() for file, top in files.items()])

        self.dismiss()
        self.use(selector, in_chromium if self.is_chromium else in_firefox)

    def _middle(self, element, lower=0.5):
        box = self.run("return arguments[0].getBoundingClientRect().toJSON()", element)
        return box["x"] + box["width"] / 2, max(box["y"] + box["height"] * lower + 1, 80)

    def downloaded(self, name, target):
        file = self.downloads / name
        self.until(lambda: file.is_file() and file.stat().st_size and len(list(self.downloads.iterdir())) == 1)
        return shutil.move(file, target / name)

    def look(self, name):
        """Nothing may overflow, at a phone's width or a laptop's. TCK_SCREENSHOTS names a folder for pictures."""
        for width in (375, 1280):
            self.resize(width)
            assert self.run("return document.documentElement.scrollWidth") <= width, name
            if folder := os.environ.get("TCK_SCREENSHOTS"):
                self.resize(width, min(self.run("return document.documentElement.scrollHeight"), 2000))
                time.sleep(1)
                self.driver.save_screenshot(str(Path(folder, f"{name}-{width}-{self.driver.name}.png")))
                self.resize(width)
