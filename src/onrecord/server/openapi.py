"""Reads `openapi.yaml`, and checks requests against it. No error repeats a value or a key."""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl

import yaml
from jsonschema import Draft202012Validator

from onrecord import InputError
from onrecord.memory.arguments import plain
from onrecord.model.canonical import MALFORMED

Schema = Mapping[str, Any]

_JSON = "application/json"
_NO_FIELDS: Schema = {"properties": {}}


@cache
def document() -> Schema:
    """Return the OpenAPI document of the memory routes."""
    loaded: Schema = yaml.safe_load(files(__package__).joinpath("openapi.yaml").read_bytes())
    return loaded


def operations() -> Iterator[tuple[str, dict[str, "Operation"]]]:
    """Yield each path with its operations, by HTTP method."""
    for path, item in document()["paths"].items():
        yield path, {m.upper(): Operation(spec) for m, spec in item.items() if m != "parameters"}


def json_object(body: bytes) -> dict[str, object]:
    """Return a request's body, which must be a JSON object."""
    try:
        fields = json.loads(body)
    except MALFORMED:
        fields = None
    if not isinstance(fields, dict):
        raise InputError("invalid_json", "Send a JSON object.")
    return fields


class Operation:
    """One method of one path: its `name`, and the fields that it takes."""

    def __init__(self, spec: Schema) -> None:
        self.name: str = spec["operationId"]
        body = spec.get("requestBody")
        self._body = _schema_of(body) if body else _NO_FIELDS
        self._groups: list[Schema] = []  # objects whose properties are spread over the query
        self._query: dict[str, Schema] = {}
        for parameter in spec.get("parameters", ()):
            schema = _schema_of(parameter)
            if parameter.get("explode"):
                self._groups.append(schema)
                self._query |= {name: _resolved(s) for name, s in schema["properties"].items()}
            else:
                self._query[parameter["name"]] = schema

    def fields(self, query: bytes, body: bytes) -> dict[str, Any]:
        """Return the fields of a request's query and body.

        One that is unknown, repeated or in the wrong place is refused. Passed over, it could turn
        the erasure of one conversation into that of a whole user.

        Raises:
            InputError: If they do not conform to the document.
        """
        given = self._decoded(query)
        _check(given, {"properties": self._query}, "query")
        for group in self._groups:
            _check({k: v for k, v in given.items() if k in group["properties"]}, group, "query")
        sent = json_object(body) if body or self._body is not _NO_FIELDS else {}
        _check(sent, self._body, "body")
        return given | sent

    def _decoded(self, query: bytes) -> dict[str, Any]:
        try:
            # Replacing bad bytes would make one user of two.
            pairs = parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
        except UnicodeError:
            raise InputError("invalid_text", "Encode the query string as UTF-8.") from None
        if len(given := dict(pairs)) < len(pairs):
            raise InputError("invalid_request", "Give each query parameter once.")
        return {name: _typed(text, self._query.get(name, {})) for name, text in given.items()}


def _typed(text: str, schema: Schema) -> object:
    """Return a query parameter as JSON data if it should be, or else as text for `_check`."""
    try:
        return text if schema.get("type") == "string" else json.loads(text)
    except MALFORMED:
        return text


def _check(fields: Mapping[str, object], schema: Schema, place: str) -> None:
    """Raise `InputError`, with the document's own advice, unless the fields fit a schema."""
    known = schema["properties"]
    if not fields.keys() <= known.keys():
        takes = f"only {', '.join(known)}" if known else "no fields"
        raise InputError("unknown_field", f"The {place} of this request takes {takes}.")
    root = Draft202012Validator(document())
    for name, value in fields.items():
        # `plain` bounds the depth, to which the validator recurses.
        if not root.evolve(schema=known[name]).is_valid(plain(value, name)):
            advice = _resolved(known[name])["description"]
            raise InputError("invalid_request", f"The field {name} is not valid. {advice}")
    if not root.evolve(schema={**schema, "properties": dict.fromkeys(known, True)}).is_valid(
        fields
    ):
        raise InputError("invalid_request", schema["description"])


def _schema_of(holder: Schema) -> Schema:
    """Return the schema of a parameter or a request body."""
    return _resolved((holder["content"][_JSON] if "content" in holder else holder)["schema"])


def _resolved(schema: Schema) -> Schema:
    name = schema.get("$ref", "").rpartition("/")[2]
    return document()["components"]["schemas"][name] if name else schema
