"""All that a client can reach: a scripted model and a few web pages, with every request logged."""

import json
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from clients.protocols import Messages, protocol_at, text_of

# Each run has a network of its own, so a fixed port cannot collide.
ADDRESS = ("127.0.0.1", 8642)
URL = "http://{}:{}".format(*ADDRESS)
# As a `file_path`, stands for the name that Claude Code makes up for its plan.
PLAN_FILE = "PLAN_FILE"

_DELEGATION_DEADLINE = 120


class Server(ThreadingHTTPServer):
    """`scripts` maps a prompt to the calls that the model makes for it; `pages`, a URL to text.

    The first script is for the user's prompt. Any others are for subagents and nested clients.
    A web search finds every page.
    """

    def __init__(self, scripts, pages, log):
        super().__init__(ADDRESS, _Handler)
        self.pages = pages
        self._scripts, self._log = scripts, log
        self._delegated = {prompt: threading.Event() for prompt in list(scripts)[1:]}
        self._lock = threading.Lock()

    def record(self, request):
        with self._lock:
            print(json.dumps(request), file=self._log, flush=True)

    def answer(self, protocol, body):
        """Decided from the request alone, so a retry or a side request cannot use up a step."""
        if isinstance(protocol, Messages) and protocol.is_search(body):
            return protocol.found(uuid.uuid4().hex, self.pages)
        prompt = self._latest_prompt(protocol.prompts(body))
        results = protocol.results(body)
        steps = self._scripts.get(prompt, ())
        reply = next((step for step in steps if isinstance(step, str)), "Done.")
        for call in (step for step in steps if not isinstance(step, str)):
            if call["id"] not in results:
                return protocol.call(call["id"], call["tool"], _filled(call["arguments"], body))
        if prompt in self._delegated:
            self._delegated[prompt].set()
        elif prompt is not None:
            # A client may exit while work that it started is still going on.
            for finished in self._delegated.values():
                finished.wait(_DELEGATION_DEADLINE)
        return protocol.finish(uuid.uuid4().hex, body, reply)

    def _latest_prompt(self, texts):
        found = (prompt for text in reversed(texts) for prompt in self._scripts if prompt in text)
        return next(found, None)


def _filled(arguments, body):
    if not isinstance(arguments, dict) or arguments.get("file_path") != PLAN_FILE:
        return arguments
    named = re.search(r"/\S+/plans/[\w-]+\.md", text_of(body))
    return arguments | {"file_path": named[0]} if named else arguments


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self._record(""))
        self._reply(404 if page is None else 200, "text/plain", page or "")

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        self._record(body)
        if protocol := protocol_at(self.path):
            self._reply(200, "text/event-stream", self.server.answer(protocol, json.loads(body)))
        else:
            self._reply(200, "text/plain", "Received.")

    def log_message(self, *_):
        pass

    def _record(self, body):
        url = f"http://{self.headers['host']}{self.path}"
        self.server.record({"method": self.command, "url": url, "body": body})
        return url

    def _reply(self, status, content_type, text):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())
