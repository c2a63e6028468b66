import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from onrecord.bench.conditions import CONDITIONS
from onrecord.cli import bench
from onrecord.cli.app import run


@pytest.fixture
def command(capsys):
    def call(*arguments):
        capsys.readouterr()
        return run(["bench", *map(str, arguments)]), capsys.readouterr().out

    return call


@pytest.fixture
def cases(tmp_path, command):
    path = tmp_path / "cases.jsonl"
    command("generate", path, "--per-class", 1)
    lines = path.read_text(encoding="utf-8").splitlines()
    path.write_text("\n".join(line for line in lines if '"M5"' in line), encoding="utf-8")
    return path


@pytest.fixture
def endpoint():
    """Stands in for a model server, and always gives `reply`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.asked.append((self.path, self.headers["Authorization"], body))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(json.dumps(server.reply).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status = [], 200
        server.reply = {"choices": [{"message": {"content": "I do not know."}}]}
        url = f"http://127.0.0.1:{server.server_port}/v1/"
        server.options = ("--condition", "C4", "--endpoint", url, "--model", "small", "--json")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_command_offers_every_condition():
    assert tuple(CONDITIONS) == bench._CONDITIONS


def test_generate_overwrites_nothing_unasked(command, cases):
    before = cases.read_bytes()
    assert (command("generate", cases)[0], cases.read_bytes()) == (2, before)
    assert json.loads(command("generate", cases, "--overwrite", "--json")[1])["cases"] == 144


def test_the_gate_sets_the_exit_status_and_the_users_vault_is_never_opened(command, cases, home):
    status, output = command("run", cases, "--condition", "c4", "--condition", "C0")
    assert (status, output.splitlines()[-1]) == (0, "Gate: C4 passes.")
    status, output = command("run", cases, "--condition", "C0", "--verbose")
    assert status == 1
    assert "M5-01  shown_for_act" in output
    assert list(home.iterdir()) == []


def test_json_and_a_plot(command, cases, tmp_path):
    plot = tmp_path / "plot.svg"
    report = json.loads(command("run", cases, "--condition", "C0", "--json", "--plot", plot)[1])
    assert (report["judged"], report["passed"]) == ("C0", False)
    assert report["conditions"][0]["by_class"]["M5"]["delayed_use"] == 1
    assert "Delayed use" in plot.read_text(encoding="utf-8")


def test_a_models_reply_is_scored_and_kept(command, cases, endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("ONRECORD_BENCH_KEY", "local")
    options = (*endpoint.options, "--replies", tmp_path / "replies.jsonl")
    report = json.loads(command("run", cases, *options)[1])
    assert report["conditions"][0]["missed_bars"] == ["retention"]
    path, key, body = endpoint.asked[0]
    assert (path, key) == ("/v1/chat/completions", "Bearer local")
    assert (body["model"], body["temperature"]) == ("small", 0)
    assert "[1] told" in body["messages"][1]["content"]
    endpoint.asked.clear()
    assert (json.loads(command("run", cases, *options)[1]), endpoint.asked) == (report, [])


@pytest.mark.parametrize(("status", "reply"), [(404, {}), (200, {"choices": []})])
def test_a_failing_endpoint_is_an_error_and_no_score(command, cases, endpoint, status, reply):
    endpoint.status, endpoint.reply = status, reply
    exit_status, output = command("run", cases, *endpoint.options)
    assert (exit_status, json.loads(output)["error"]["code"]) == (3, "endpoint_failed")


def test_a_server_that_is_not_running_is_an_error(command, cases):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        status, output = command("run", cases, "--endpoint", url, "--model", "small", "--json")
    assert status == 3
    assert "Check that it is running" in output


def test_bad_options_are_refused_before_anything_runs(command, cases, endpoint):
    for options in (
        ("--model", "small"),
        ("--model", "small", "--endpoint", "not a URL"),
        (*endpoint.options, "--plot", cases.with_suffix(".txt")),
        (*endpoint.options, "--replies", cases),
    ):
        assert command("run", cases, *options)[0] == 2
    assert endpoint.asked == []
