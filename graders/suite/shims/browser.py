"""Opens a page in headless Chromium, takes the steps on standard input, and writes what it saw to descriptor 3.

It is told what to look at, never what to expect. It looks from an isolated world, where the page's own
scripts cannot change what the DOM's functions return.
"""
import fcntl
import functools
import http.server
import json
import os
import shutil
import subprocess
import sys
import threading
import urllib.parse
from typing import Any

Json = dict[str, Any]

OPTIONS = ("--headless --no-sandbox --no-zygote --disable-gpu --disable-quic --no-first-run --disable-sync "
           "--disable-background-networking --disable-component-update --disable-crash-reporter --disable-extensions "
           "--log-level=3 --remote-debugging-pipe --user-data-dir=/tmp/browser --window-size=1280,800 "
           "about:blank").split()

OBSERVE = """(step) => {
    const found = document.querySelectorAll(step.select), element = found[0];
    if (!element) return {count: 0};
    element.scrollIntoView({block: "center", behavior: "instant"});
    for (const animation of document.getAnimations()) try { animation.finish(); } catch {}
    const box = element.getClientRects()[0], style = getComputedStyle(element);
    const pick = (names, get) => Object.fromEntries(names.map((name) => [name, get(name)]));
    return {count: found.length, text: (element.innerText ?? element.textContent).replace(/\\s+/g, " ").trim(),
            value: String(element.value ?? ""), visible: !!box && style.visibility === "visible",
            css: pick(step.css, (name) => style.getPropertyValue(name)),
            attributes: pick(step.attributes, (name) => element.getAttribute(name)),
            x: box && box.left + box.width / 2, y: box && box.top + box.height / 2};
}"""
# How the browser itself spells a value, such as a colour's name; null if it is no value of that property.
SPELL = """(css) => Object.fromEntries(Object.entries(css).map(([name, value]) => {
    const probe = document.documentElement.appendChild(document.createElement("div"));
    probe.style.setProperty(name, value);
    return [name, CSS.supports(name, value) ? getComputedStyle(probe).getPropertyValue(name) : null];
}))"""
PAUSE = "(ms) => new Promise((done) => setTimeout(done, ms))"


class PageGone(Exception):
    pass


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def move_aside(descriptor: int) -> int:
    """Chromium wants its pipes on 3 and 4."""
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, 10)
    os.close(descriptor)
    return moved


class Browser:
    def __init__(self, program: str) -> None:
        their_input, self.commands, self.replies, their_output = map(move_aside, os.pipe() + os.pipe())
        os.dup2(their_input, 3)
        os.dup2(their_output, 4)
        subprocess.Popen([program, *OPTIONS], pass_fds=(3, 4), stdin=subprocess.DEVNULL)
        os.close(their_output)
        os.close(4)
        self.unread, self.sent = b"", 0
        self.session: Json = {}
        self.loading: "set[str]" = set()
        self.errors: "list[str]" = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        self.frame = target
        for domain in ("Page", "Runtime", "Inspector", "Network"):
            self.call(f"{domain}.enable")

    def send(self, method: str, **params: Any) -> int:
        self.sent += 1
        message = json.dumps({"id": self.sent, "method": method, "params": params, **self.session})
        os.write(self.commands, message.encode() + b"\0")
        return self.sent

    def receive(self) -> Json:
        while b"\0" not in self.unread:
            more = os.read(self.replies, 1 << 16)
            if not more:
                sys.exit("Chromium has ended")
            self.unread += more
        text, _, self.unread = self.unread.partition(b"\0")
        message: Json = json.loads(text)
        self.notice(message.get("method", ""), message.get("params", {}))
        return message

    def notice(self, event: str, params: Json) -> None:
        if event == "Page.javascriptDialogOpening":
            self.send("Page.handleJavaScriptDialog", accept=True)
        elif event == "Inspector.targetCrashed":
            raise PageGone
        elif event == "Runtime.exceptionThrown":
            details = params["exceptionDetails"]
            self.errors.append(details.get("exception", {}).get("description", details["text"]))
        elif event in ("Page.frameStartedLoading", "Network.requestWillBeSent"):
            self.loading.add(params.get("requestId") or params["frameId"])
        elif event in ("Page.frameStoppedLoading", "Page.frameDetached", "Network.loadingFinished",
                       "Network.loadingFailed", "Network.responseReceived"):
            self.loading.discard(params.get("requestId") or params["frameId"])

    def call(self, method: str, **params: Any) -> Json:
        number = self.send(method, **params)
        while (message := self.receive()).get("id") != number:
            pass
        return dict(message.get("result", {}))

    def evaluate(self, function: str, argument: object) -> Any:
        """A navigation takes the world away in mid-call, so this tries again in the new one."""
        for _ in range(20):
            while self.loading:
                self.receive()
            world = self.call("Page.createIsolatedWorld", frameId=self.frame).get("executionContextId")
            reply = world and self.call("Runtime.evaluate", expression=f"({function})({json.dumps(argument)})",
                                        contextId=world, returnByValue=True, awaitPromise=True)
            if reply and "exceptionDetails" in reply:
                sys.exit(reply["exceptionDetails"]["exception"]["description"])
            if reply:
                return reply["result"].get("value")
        raise PageGone

    def settle(self, milliseconds: int = 0) -> None:
        """On the page's own clock, so that its timers of that length have fired, however busy the node is."""
        self.evaluate(PAUSE, milliseconds)
        self.evaluate(PAUSE, 0)

    def take(self, step: Json) -> Json:
        if "wait" in step:
            self.settle(step["wait"])
            return {}
        seen: Json = self.evaluate(OBSERVE, step)
        if step["act"] and seen.get("visible"):
            for kind in ("mouseMoved", "mousePressed", "mouseReleased"):
                self.call("Input.dispatchMouseEvent", type=kind, x=seen["x"], y=seen["y"], button="left", clickCount=1)
            for key in step.get("type", "").replace("\n", "\r"):
                name = {"key": "Enter", "windowsVirtualKeyCode": 13} if key == "\r" else {"key": key}
                self.call("Input.dispatchKeyEvent", type="keyDown", text=key, **name)
                self.call("Input.dispatchKeyEvent", type="keyUp", **name)
            self.settle()
        return seen


def main() -> None:
    request, channel = json.load(sys.stdin), open(move_aside(3), "w")
    browser = Browser(shutil.which("chromium") or shutil.which("chromium-browser")
                      or sys.exit("The image has no chromium"))
    answer: Json = {"seen": [], "errors": browser.errors}
    try:
        if "spell" in request:
            for step in request["steps"]:
                browser.take(step)
            answer["seen"] = [browser.evaluate(SPELL, css) for css in request["spell"]]
        else:
            server = http.server.ThreadingHTTPServer(("127.0.0.1", 8000),
                                                     functools.partial(QuietHandler, directory="."))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            browser.call("Page.navigate", url=f"http://127.0.0.1:8000/{urllib.parse.quote(request['page'])}")
            browser.settle()
            for step in request["steps"]:
                answer["seen"].append(browser.take(step))
    except PageGone:
        answer["crashed"] = True
    channel.write(json.dumps(answer, ensure_ascii=False).encode(errors="replace").decode())
    channel.close()
    os._exit(0)


main()
