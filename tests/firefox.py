"""A stock Firefox, driven over WebDriver BiDi. Playwright needs a build of its own, or a newer one than Debian's."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self._numbers = count()
        self.events = []  # errors and dialogs
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded", "browsingContext.userPromptOpened"])
        self._context = self._send("browsingContext.create", type="tab")["context"]
        self._send("browsingContext.setViewport", context=self._context, viewport={"width": 1280, "height": 900})

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._numbers), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(60)))["type"] == "event":
            self.events.append(message)
        assert message["type"] == "success", message
        return message["result"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def _act(self, kind, actions):
        self._send(
            "input.performActions", context=self._context, actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def drag(self, start, end):
        """With the mouse, between two points. From a point to itself, it is a click."""
        there, back = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in (start, end))
        self._act("pointer", [there, {"type": "pointerDown", "button": 0}, back, {"type": "pointerUp", "button": 0}])

    def press(self, key):
        value = {"ArrowUp": "\ue013", "ArrowDown": "\ue015", "Enter": "\ue007"}.get(key, key)
        self._act("key", [{"type": way, "value": value} for way in ("keyDown", "keyUp")])

    def evaluate(self, script):
        """`script` is the body of a function."""
        expression = f"(async () => {{ {script} }})().then(JSON.stringify)"
        found = self._send(
            "script.evaluate", expression=expression, target={"context": self._context}, awaitPromise=True
        )
        assert found["type"] == "success", found
        return json.loads(found["result"]["value"])


@contextmanager
def firefox_tab(program, profile):
    """Downloads go to `profile`."""
    profile.mkdir()
    settings = {"browser.download.folderList": 2, "browser.download.dir": str(profile)}
    (profile / "user.js").write_text(
        "".join(f'user_pref("{key}", {json.dumps(value)});\n' for key, value in settings.items())
    )
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as browser:
        try:
            address = next(found[0] for line in browser.stderr if (found := re.search(r"ws://127\.0\.0\.1:\d+", line)))
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            browser.terminate()
