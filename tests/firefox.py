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

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._numbers), "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(60)))["type"] == "event":
            self.events.append(message)
        assert message["type"] == "success", message
        return message["result"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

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
    profile.mkdir()
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as browser:
        try:
            address = next(found[0] for line in browser.stderr if (found := re.search(r"ws://127\.0\.0\.1:\d+", line)))
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            browser.terminate()
