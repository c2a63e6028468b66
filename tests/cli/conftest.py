import io
import json
import sys
from functools import partial
from types import SimpleNamespace

import pytest

from onrecord.cli.app import run


@pytest.fixture
def invoke(capsys, monkeypatch):
    def call(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin), encoding="utf-8"))
        status = run(list(map(str, arguments)))
        out, err = capsys.readouterr()
        data = json.loads(out) if "--json" in arguments else None
        return SimpleNamespace(status=status, out=out, err=err, json=data)

    return call


@pytest.fixture
def cli(invoke, location):
    return partial(invoke, "--vault", location, "--principal", "ana")
