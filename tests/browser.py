"""Headless Chromium, driven over a pipe. It opens files, and nothing else."""

import base64
import json
import os
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count

from tests.programs import require_program

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"),
    *["--no-sandbox"] * (os.geteuid() == 0),
]
KEY_CODES = {"Enter": 13, "Escape": 27, "Tab": 9, "ArrowRight": 39, "ArrowDown": 40}


@contextmanager
def open_browser():
    # Chromium reads commands from descriptor 3, and answers on 4.
    shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [*shell, require_program("chromium"), *FLAGS, f"--user-data-dir={profile}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                yield Tab(process)
            finally:
                process.terminate()


def _visible(selector):
    return (
        f"[...document.querySelectorAll({json.dumps(selector)})].filter(e => e.checkVisibility())"
    )


class Tab:
    def __init__(self, process):
        self._process, self._ids, self._unread, self._session = process, count(1), b"", {}
        self._events = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def call(self, method, **params):
        request = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != request["id"]:
            pass
        assert "error" not in message, message
        return message["result"]

    def events(self, *methods):
        return [event["params"] for event in self._events if event.get("method") in methods]

    def open(self, path, width=1200, scheme="light", *, height=900, media="screen", address=""):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        preference = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", media=media, features=[preference])
        self._events.clear()
        # With only another fragment, the browser would keep the page as it is.
        self.call("Page.navigate", url=f"{path.resolve().as_uri()}?{next(self._ids)}{address}")
        while not self.events("Page.loadEventFired"):
            self._receive()

    def evaluate(self, expression):
        reply = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector):
        """The text of each matching element that can be seen."""
        texts = self.evaluate(f"{_visible(selector)}.map(e => e.textContent)")
        return [" ".join(text.split()) for text in texts]

    def boxes(self, selector):
        return self.evaluate(f"{_visible(selector)}.map(e => e.getBoundingClientRect().toJSON())")

    def box(self, selector):
        return self.boxes(selector)[0]

    def click(self, selector):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).click()")

    def navigate(self, action, *arguments):
        """Call an action that changes the address's fragment, and wait for the page to follow."""
        changed = "done => addEventListener('hashchange', () => done(), {once: true})"
        self.evaluate(f"void (window.followed = new Promise({changed}))")
        action(*arguments)
        self.evaluate("followed")

    def press(self, *keys):
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key]}
            self.call(
                "Input.dispatchKeyEvent", type="keyDown", text="\r" * (key == "Enter"), **event
            )
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def screenshot(self, path, **options):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot", **options)["data"]))

    def _receive(self):
        while b"\0" not in self._unread:
            chunk = self._process.stdout.read1()
            assert chunk, "Chromium ended"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        self._events.append(json.loads(message))
        return self._events[-1]
