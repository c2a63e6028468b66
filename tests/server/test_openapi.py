"""The OpenAPI document agrees with `Memory` and the server, and the manual's client runs."""

import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from onrecord.memory import Memory
from onrecord.server import openapi

ROOT = Path(__file__).parents[2]
PACKAGES = ROOT / ".clients" / "node_modules"
SCHEMAS = openapi.document()["components"]["schemas"]


def succeed(command, folder, **environment):
    done = subprocess.run(
        command,
        cwd=folder,
        env={"HOME": str(folder), **environment},
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_document_needs_no_token_and_has_every_call(server):
    served = server.http("GET", "/openapi.json").json()
    assert served == openapi.document()
    calls = {name for name in vars(Memory) if not name.startswith("_")} - {"close"}
    assert {each.name for _, methods in openapi.operations() for each in methods.values()} == calls
    for schema in SCHEMAS.values():
        Draft202012Validator.check_schema(schema)


@pytest.mark.parametrize(
    ("call", "differences"),
    [
        ("add", {"prompt"}),
        ("search", {"user_id", "agent_id", "run_id"}),
        ("update", {"memory_id", "user_id", "data"}),
    ],
)
def test_a_body_has_the_arguments_and_defaults_of_its_call(call, differences):
    fields = SCHEMAS[f"{call.title()}Request"]["properties"]
    parameters = inspect.signature(getattr(Memory, call)).parameters
    assert fields.keys() ^ parameters.keys() == {"self", *differences}
    for name, field in fields.items():
        schema = SCHEMAS.get(field.get("$ref", "").rpartition("/")[2], field)
        assert "description" in schema
        assert "default" not in schema or schema["default"] == parameters[name].default


@pytest.mark.slow
def test_schemathesis_finds_no_fault_with_all_its_checks(server, tmp_path):
    bearer = f"Authorization: Bearer {server.token('app', 'shop', 'app:shop')}"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
    options = ["--checks=all", "--max-examples=10", "--seed=1", "--generation-database=none"]
    report = succeed([*command, *options, "--no-shrink", "--header", bearer], tmp_path)
    assert re.search(r"Tested: 9\b", report)


@pytest.mark.slow
def test_the_manuals_typescript_compiles_and_runs(server, vault, tmp_path, missing):
    node, compiler = shutil.which("node"), PACKAGES / "typescript" / "bin" / "tsc"
    if not (node and compiler.exists()):
        missing("Node, and TypeScript in .clients (see scripts/install-clients)")
    manual = (ROOT / "docs/how-to/rest.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```ts\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "example.mts").write_text(example, encoding="utf-8")
    options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--lib", "es2022"]
    types = ["--typeRoots", PACKAGES / "@types", "--types", "node"]
    succeed([node, compiler, *options, *types, "example.mts"], tmp_path)
    token = server.token("app", "shop", "app:shop")
    printed = succeed(
        [node, "example.mjs"], tmp_path, ONRECORD_URL=server.url, ONRECORD_TOKEN=token
    )
    assert printed == re.search(r"; // (.*\n)", example)[1]
    user = {"user_id": re.search(r'user_id = "(.*)"', example)[1]}
    assert Memory(vault, namespace="shop").get_all(filters=user) == {"results": []}
