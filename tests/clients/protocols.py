"""The three model APIs: how to read a request, and how to stream a tool call or a text back."""

import json


def strings(value):
    """Every string in a JSON value, in order."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)


def text_of(value):
    return "\n".join(strings(value))


def _named(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class Messages:
    """Anthropic's API, which Claude Code speaks."""

    def prompts(self, body):
        return [block["text"] for block in self._user_blocks(body) if block["type"] == "text"]

    def results(self, body):
        return {
            block["tool_use_id"]: text_of(block.get("content"))
            for block in self._user_blocks(body)
            if block["type"] == "tool_result"
        }

    def call(self, call_id, tool, arguments):
        block = {"type": "tool_use", "id": call_id, "name": tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        return self._stream(call_id, block, delta, "tool_use")

    def finish(self, message_id, body, reply):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
        return self._stream(message_id, block, delta, "end_turn")

    def is_search(self, body):
        """Claude Code has the provider search the web, in a request of its own."""
        return any(tool.get("type", "").startswith("web_search") for tool in body.get("tools", ()))

    def found(self, message_id, pages):
        text = "\n\n".join(f"{url}\n{page}" for url, page in pages.items())
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        return self._stream(message_id, block, delta, "end_turn")

    def _user_blocks(self, body):
        for message in body["messages"]:
            if message["role"] == "user":
                content = message["content"]
                yield from [{"type": "text", "text": content}] if type(content) is str else content

    def _stream(self, message_id, block, delta, stop_reason):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{message_id}", "type": "message", "role": "assistant"}
        message |= {"model": "scripted", "content": [], "usage": usage}
        return _named(
            [
                {"type": "message_start", "message": message},
                {"type": "content_block_start", "index": 0, "content_block": block},
                {"type": "content_block_delta", "index": 0, "delta": delta},
                {"type": "content_block_stop", "index": 0},
                {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
                {"type": "message_stop"},
            ]
        )


class Responses:
    """OpenAI's API, which Codex speaks."""

    def prompts(self, body):
        # The interactive client asks for a title in a request of its own, which quotes the prompt.
        if "format" in (body.get("text") or {}):
            return []
        return [text_of(item["content"]) for item in body["input"] if item.get("role") == "user"]

    def results(self, body):
        return {
            item["call_id"]: text_of(item["output"])
            for item in body["input"]
            if item.get("type", "").endswith("_call_output")
        }

    def call(self, call_id, tool, arguments):
        namespace, _, name = tool.rpartition(".")
        item = {"call_id": call_id, "name": name} | ({"namespace": namespace} if namespace else {})
        if isinstance(arguments, str):
            item |= {"type": "custom_tool_call", "input": arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(arguments)}
        return self._stream(call_id, item)

    def finish(self, message_id, body, reply):
        item = {"type": "message", "role": "assistant", "id": f"msg_{message_id}"}
        content = [{"type": "output_text", "text": reply}]
        return self._stream(message_id, item | {"content": content})

    def _stream(self, response_id, item):
        return _named(
            [
                {"type": "response.created", "response": {"id": response_id}},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": {"id": response_id}},
            ]
        )


class GenerateContent:
    """Google's API, which Gemini CLI speaks."""

    def prompts(self, body):
        return self._user_parts(body, "text")

    def results(self, body):
        responses = self._user_parts(body, "functionResponse")
        return {response["id"]: text_of(response["response"]) for response in responses}

    def call(self, call_id, tool, arguments):
        return self._stream({"functionCall": {"id": call_id, "name": tool, "args": arguments}})

    def finish(self, message_id, body, reply):
        # A subagent must end with this call.
        if "complete_task" in strings(body.get("tools")):
            return self.call(message_id, "complete_task", {"result": {"response": reply}})
        return self._stream({"text": reply})

    def _user_parts(self, body, kind):
        turns = [turn for turn in body["contents"] if turn["role"] == "user"]
        return [part[kind] for turn in turns for part in turn["parts"] if kind in part]

    def _stream(self, part):
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return f"data: {json.dumps({'candidates': [candidate]})}\n\n"


def protocol_at(path):
    """None for any path that is not a model's."""
    endings = {
        "/v1/messages": Messages,
        "/v1/responses": Responses,
        ":streamGenerateContent": GenerateContent,
    }
    route = path.partition("?")[0]
    return next((protocol() for end, protocol in endings.items() if route.endswith(end)), None)
