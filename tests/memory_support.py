"""Short ways to talk to a `Memory`."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

ANA = {"user_id": "ana"}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def tool(text):
    return {"role": "tool", "content": text}


def said(reply):
    return [item["memory"] for item in reply["results"]]


def trusts(reply):
    return {item["memory"]: item["trust"] for item in reply["results"]}


def added(memory, messages, **options):
    """The id of the first memory that these messages become."""
    return memory.add(messages, **ANA | options)["results"][0]["id"]


def listed(memory, **filters):
    return sorted(said(memory.get_all(filters=filters or ANA, top_k=10_000)))


@contextmanager
def chat_server(answer):
    """Yield the URL of a chat endpoint on this machine, and the list of the requests that it got.

    `answer` is given a request's messages, and returns the reply's text or an error's status.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(body | {"path": self.path, "key": self.headers["Authorization"]})
            reply = answer(body["messages"])
            self.send_response(reply if isinstance(reply, int) else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()
            thread.join()
