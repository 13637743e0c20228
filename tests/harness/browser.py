# SPDX-License-Identifier: GPL-2.0
"""Drives a headless Chromium through the DevTools protocol, over pipes."""
import base64
import fcntl
import json
import os
import subprocess
import tempfile

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --remote-debugging-pipe").split()


class Browser:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.count = 0
        self.session = {}
        self.events = []
        self.unread = b""
        its_input, self.commands = os.pipe()
        self.replies, its_output = os.pipe()

        def take_pipes():
            for number, fd in enumerate([fcntl.fcntl(fd, fcntl.F_DUPFD, 10) for fd in (its_input, its_output)], 3):
                os.dup2(fd, number)

        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen(
            ["chromium", *FLAGS, *sandbox, "--user-data-dir=" + self.profile.name, "about:blank"],
            preexec_fn=take_pipes, close_fds=False, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        os.close(its_input)
        os.close(its_output)
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(domain + ".enable")
        self.resize(1280, 900)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        os.close(self.commands)
        self.process.terminate()
        self.process.wait()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.replies, 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.count += 1
        message = {"id": self.count, "method": method, "params": params, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.count:
            pass
        assert "result" in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path):
        self.events = []
        self.call("Page.navigate", url="file://" + os.path.abspath(path))
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def check_quiet(self):
        """The page has thrown nothing, logged nothing, and asked for nothing but itself."""
        self.value("0")
        for method in "Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening":
            assert not self.seen(method), self.seen(method)
        assert len(self.seen("Network.requestWillBeSent")) == 1, self.seen("Network.requestWillBeSent")

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def text(self, selector):
        return self.value(f"document.querySelector({selector!r}).textContent")

    def point(self, selector, across=0.5, down=None):
        """A place in an element: a share of its width, and pixels from its top."""
        box = self.value(f"(e => (e.scrollIntoView({{block: 'nearest'}}), e.getBoundingClientRect().toJSON()))"
                         f"(document.querySelector({selector!r}))")
        return {"x": box["x"] + across * box["width"], "y": box["y"] + (box["height"] / 2 if down is None else down)}

    def hover(self, point):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)
        self.settle()

    def drag(self, start, end):
        for kind, point in ("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)
        self.settle()

    def click(self, point):
        self.drag(point, point)

    def press(self, key, code, shift=False):
        for kind in "rawKeyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code, modifiers=8 * shift)

    def type(self, selector, text):
        self.click(self.point(selector))
        self.call("Input.insertText", text=text)

    def settle(self):
        self.value("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def set_scheme(self, scheme):
        """Styles change at once, but scripts hear of it some frames later."""
        self.value(f"""void (globalThis.schemeHeard = new Promise(done => {{
            const query = globalThis.schemeQuery = matchMedia('(prefers-color-scheme: {scheme})');
            query.onchange = () => done();
            setTimeout(done, query.matches ? 0 : 10000);
        }}))""")
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.value("schemeHeard")
        self.settle()

    def screenshot(self, path):
        with open(path, "wb") as file:
            file.write(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
