"""Debian's Firefox, driven through WebDriver BiDi. Playwright asks it for commands that it lacks."""

import json
import os
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.rig import until

PREFERENCES = {"media.navigator.streams.fake": True, "media.navigator.permission.disabled": True}


class Firefox:
    """One tab."""

    def __init__(self, socket):
        self._socket = socket
        self.call("session.new", capabilities={})
        self.tab = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self._socket.recv(120))
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self.call("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def evaluate(self, expression):
        """Its value, which must be a string, a number or a truth."""
        return self._evaluate(expression).get("value")

    def text(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).innerText")

    def click(self, selector):
        until(lambda: self.evaluate(f"document.querySelector({selector!r}).ariaDisabled !== 'true'"))
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": self._find(selector)}}
        actions = [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self.call("input.performActions", context=self.tab, actions=[{"type": "pointer", "id": "", "actions": actions}])

    def choose(self, selector, path):
        self.call("input.setFiles", context=self.tab, element=self._find(selector), files=[str(path)])

    def _find(self, selector):
        return {"sharedId": self._evaluate(f"document.querySelector({selector!r})")["sharedId"]}

    def _evaluate(self, expression):
        outcome = self.call("script.evaluate", expression=expression, target={"context": self.tab}, awaitPromise=True)
        assert outcome["type"] == "success", outcome
        return outcome["result"]


@contextmanager
def firefox(program, folder):
    """Its profile and its downloads go to `folder`."""
    profile = folder / "profile"
    profile.mkdir()
    preferences = {**PREFERENCES, "browser.download.folderList": 2, "browser.download.dir": str(folder)}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env={**os.environ, "HOME": str(folder)}, **quiet) as process:
        try:
            address_file = profile / "WebDriverBiDiServer.json"
            address = json.loads(until(lambda: address_file.exists() and address_file.read_text()))
            with connect("ws://{ws_host}:{ws_port}/session".format(**address), proxy=None, max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
