#!/usr/bin/env python3
"""Opens pages in headless Chromium, and prints what it saw as JSON, by file.

usage: browse.py PAGE...
"""

import json
import os
import pathlib
import shutil
import signal
import subprocess
import sys
import tempfile

DEADLINE_S = 180
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
    "--remote-debugging-pipe",
]

# A chart is drawn if it takes up room, and has a named mark that does too.
INSPECTION = """({
    text: document.body.innerText,
    scripts: document.scripts.length,
    overflows: document.documentElement.scrollWidth > innerWidth,
    charts: [...document.querySelectorAll('figure')].map(figure => ({
        name: figure.dataset.chart,
        marks: [...figure.querySelectorAll('title')].map(t => t.textContent),
        drawn: figure.querySelector('svg').getBoundingClientRect().height > 100
            && [...figure.querySelectorAll('title')].some(title => {
                const box = title.parentNode.getBoundingClientRect();
                return box.width > 0 && box.height > 0;
            }),
    })),
})"""


class Browser:
    """Speaks the DevTools protocol, which Chromium has on descriptors 3 and 4."""

    def __init__(self, profile):
        program = shutil.which("chromium") or shutil.which("chromium-browser")
        flags = FLAGS + [f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 <&- >&2', "sh", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.unread = b""
        self.events = []
        self.last_id = 0

    def receive(self):
        while b"\0" not in self.unread:
            data = self.process.stdout.read1()
            if not data:
                sys.exit("Chromium has ended")
            self.unread += data
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, session=None, **params):
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params}
        if session:
            request["sessionId"] = session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def attach(self):
        target = self.call("Target.createTarget", url="about:blank")
        session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Network", "Log", "Runtime":
            self.call(f"{domain}.enable", session["sessionId"])
        self.call("Page.setLifecycleEventsEnabled", session["sessionId"], enabled=True)
        return session["sessionId"]

    def visit(self, session, url):
        self.events.clear()
        loader = self.call("Page.navigate", session, url=url)["loaderId"]
        while not any(
            (event["name"], event["loaderId"]) == ("load", loader)
            for event in self.seen("Page.lifecycleEvent")
        ):
            self.receive()
        page = self.call(
            "Runtime.evaluate", session, expression=INSPECTION, returnByValue=True
        )["result"]["value"]
        page["requests"] = [
            sent["request"]["url"]
            for sent in self.seen("Network.requestWillBeSent")
            if sent["request"]["url"] != url
        ]
        page["console"] = (
            self.seen("Log.entryAdded")
            + self.seen("Runtime.consoleAPICalled")
            + self.seen("Runtime.exceptionThrown")
        )
        return page

    def close(self):
        # It ends, and takes its children along, when the pipe closes.
        self.process.stdin.close()
        self.process.wait()


def main():
    signal.alarm(DEADLINE_S)
    profile = tempfile.mkdtemp()
    browser = Browser(profile)
    try:
        session = browser.attach()
        pages = {
            name: browser.visit(session, pathlib.Path(name).resolve().as_uri())
            for name in sys.argv[1:]
        }
    finally:
        browser.close()
        shutil.rmtree(profile, ignore_errors=True)
    json.dump(pages, sys.stdout)


main()
