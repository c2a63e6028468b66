"""What the server received during one run of a client."""

import json

from clients.protocols import protocol_at, text_of


class Transcript:
    def __init__(self, output, requests):
        self.output = output
        self._turns, self._web = [], []
        for request in requests:
            if protocol := protocol_at(request["url"]):
                self._turns.append((protocol, json.loads(request["body"])))
            else:
                self._web.append(request)
        assert self._turns, f"The client never reached the model:\n{output}"

    @property
    def opening(self):
        """All that the model was given before it made any call."""
        return next(text_of(body) for _, body in self._turns)

    @property
    def latest(self):
        """All that the model was given in the last request."""
        return text_of(self._turns[-1][1])

    @property
    def everything(self):
        """All that the model was given at any time."""
        return text_of([body for _, body in self._turns])

    @property
    def posted_to(self):
        return [request["url"] for request in self._web if request["method"] == "POST"]

    def result(self, call):
        """What the model was told about a call that it made."""
        for protocol, body in self._turns:
            if (text := protocol.results(body).get(call["id"])) is not None:
                return text
        raise AssertionError(f"The model got no result for {call}:\n{self.output}")
