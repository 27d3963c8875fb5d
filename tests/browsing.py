"""The app as a real process, and a user who works in it with the mouse and the keys, in either browser."""

import json
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from firefox import firefox_tab

COMMAND = Path(sys.executable).with_name("causal-ensemble")


@contextmanager
def opened(*arguments, folder, flags=("--no-browser",), env=None):
    """Yields the address that the command prints."""
    command = [COMMAND, "open", *map(str, arguments), *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, env=env, **pipes) as app:
        try:
            yield app.stdout.readline().strip()
        finally:
            app.send_signal(signal.SIGINT)
            errors = app.communicate(timeout=30)[1]
        assert app.returncode == 0 and "Traceback" not in errors, errors


class ChromiumTab:
    """What `firefox.Tab` offers, over Playwright."""

    def __init__(self, page, downloads):
        self._page = page
        self.goto, self.press, self.events = page.goto, page.keyboard.press, []
        for event in ("pageerror", "dialog"):
            page.on(event, lambda happening: self.events.append(happening))
        page.on("download", lambda download: download.save_as(downloads / download.suggested_filename))

    def evaluate(self, script):
        return self._page.evaluate(f"async () => {{ {script} }}")

    def drag(self, start, end):
        mouse = self._page.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=3)
        mouse.up()


class User:
    def __init__(self, tab, downloads):
        self.tab = tab
        self._downloads = downloads

    def _until(self, script, seconds=180):
        """The script's first true value, on a page that is at rest. It may be reloading meanwhile."""
        at_rest = "if (document.readyState !== 'complete' || document.body.ariaBusy) return null;"
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            with suppress(Exception):
                if found := self.tab.evaluate(at_rest + script):
                    return found
            time.sleep(0.1)
        pytest.fail(f"{script} never held on this page: {self.tab.evaluate('return document.body.innerText')}")

    def _on(self, selector, words, script):
        find = f"[...document.querySelectorAll({json.dumps(selector)})]"
        find += f".find((node) => node.textContent.includes({json.dumps(words)}))"
        return self._until(f"const node = {find}; if (!node) return null; {script}")

    def _middle(self, selector, words="", block="center"):
        box = f"node.scrollIntoView({{ block: '{block}' }}); const box = node.getBoundingClientRect();"
        return self._on(selector, words, box + "return box.width && [box.x + box.width / 2, box.y + box.height / 2];")

    def sees(self, selector, words=""):
        """Waits for it, and returns its text."""
        return self._on(selector, words, "return node.textContent.trim() || true;")

    def texts(self, selector):
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self._until(f"return [{nodes}.map((node) => node.textContent.trim())];")[0]

    def click(self, selector, words=""):
        point = self._middle(selector, words)
        self.tab.drag(point, point)
        time.sleep(0.6)  # or the next click could count as the second of a double click

    def go_to(self, step):
        self.click("nav a", step)
        self.sees("nav [aria-current]", step)

    def drag(self, selector, words, target):
        self._middle(selector, words)
        end = self._middle(target, block="nearest")
        self.tab.drag(self._middle(selector, words, "nearest"), end)

    def press(self, selector, words, key):
        self._on(selector, words, "node.focus(); return true;")
        self.tab.press(key)

    def choose(self, selector, value):
        change = "node.dispatchEvent(new Event('change', { bubbles: true })); return true;"
        self._on(selector, "", f"node.value = {json.dumps(value)}; {change}")

    def download(self, name):
        self.click(f'a[href="{name}"]')
        file = self._downloads / name
        for _ in range(600):
            self.sees("body")  # Playwright hands over a download only while it is called
            if file.exists() and file.read_text().rstrip().endswith("</html>"):
                return file
            time.sleep(0.1)
        pytest.fail(f"{name} was not downloaded")


@contextmanager
def user_of(name, chromium, downloads):
    if name == "chromium":
        downloads.mkdir()
        with chromium.new_context(viewport={"width": 1280, "height": 900}) as context:
            yield (user := User(ChromiumTab(context.new_page(), downloads), downloads))
    else:
        program = shutil.which("firefox") or shutil.which("firefox-esr") or pytest.skip("needs Firefox on PATH")
        with firefox_tab(program, downloads) as tab:
            yield (user := User(tab, downloads))
    assert not user.tab.events, user.tab.events
