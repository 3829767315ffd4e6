"""Drives headless Chromium through its debugging pipe, on local files only."""
import base64
import json
import os
import pathlib
import shutil
import subprocess
import time
import unittest
from typing import Any

needs_chromium = unittest.skipUnless(shutil.which("chromium"), "needs chromium")

FLAGS = (
    "--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe", "--no-first-run",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server",
)
KEY_CODES = {"Tab": 9, "Enter": 13, "ArrowDown": 40}


class Browser:
    def __init__(self, profile: pathlib.Path) -> None:
        # Chromium reads descriptor 3 and writes to 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *FLAGS,
             f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.received, self.count = b"", 0
        self.session: dict[str, str] = {}
        self.exceptions: list[Any] = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Runtime.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=1400, height=900,
                  deviceScaleFactor=1, mobile=False)

    def close(self) -> None:
        self.session = {}
        self.call("Browser.close")
        self.process.communicate()

    def call(self, method: str, **parameters: object) -> Any:
        assert self.process.stdin and self.process.stdout
        self.count += 1
        request = {"id": self.count, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self.received:
                piece = os.read(self.process.stdout.fileno(), 1 << 20)
                assert piece, "Chromium has ended"
                self.received += piece
            text, self.received = self.received.split(b"\0", 1)
            message = json.loads(text)
            if message.get("method") == "Runtime.exceptionThrown":
                self.exceptions.append(message["params"])
            if message.get("id") == self.count:
                assert "error" not in message, message
                return message["result"]

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def wait_for(self, expression: str) -> None:
        deadline = time.monotonic() + 60
        while not self.evaluate(expression):
            assert not self.exceptions, self.exceptions
            assert time.monotonic() < deadline, f"never true: {expression}"
            time.sleep(0.05)

    def wait_for_text(self, selector: str, text: str) -> None:
        self.wait_for(
            f"document.querySelector({selector!r})?.textContent.includes({json.dumps(text)})")

    def open(self, path: pathlib.Path, place: str = "") -> None:
        for url in ("about:blank", f"{path.as_uri()}#{place}"):
            self.call("Page.navigate", url=url)
            self.wait_for(f"location.protocol == '{url.split(':')[0]}:' && "
                          "document.readyState == 'complete'")

    def press(self, key: str) -> None:
        for kind in ("rawKeyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key,
                      windowsVirtualKeyCode=KEY_CODES[key])

    def type(self, selector: str, text: str) -> None:
        self.evaluate(f"document.querySelector({selector!r}).focus()")
        self.evaluate("document.activeElement.select()")
        self.call("Input.insertText", text=text)

    def click_at(self, x: float, y: float) -> None:
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def box(self, selector: str) -> dict[str, float]:
        return dict(self.evaluate(
            f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()"))

    def click(self, selector: str) -> None:
        box = self.box(selector)
        self.click_at(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def screenshot(self, path: pathlib.Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
