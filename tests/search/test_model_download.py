"""Where a model is looked for, and a download that is cut off."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from onrecord.search import model_files
from support import onrecord


class CutOffHub(BaseHTTPRequestHandler):
    """Says that every file is there, and hangs up when one is asked for."""

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", '"abc"')
        self.send_header("Content-Length", "1000")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{")

    def log_message(self, *_):
        pass


@pytest.mark.slow
def test_a_download_that_is_cut_off_is_an_error_without_a_traceback(folder, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), CutOffHub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        result = onrecord("--vault", folder, "model", "fetch")
        hub.shutdown()
    assert (result.returncode, "Traceback" in result.stderr) == (3, False)
    assert "Cannot download" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "variables",
    [
        {"HUGGINGFACE_HUB_CACHE": "~/old", "HF_HOME": "~/home"},
        {"HUGGINGFACE_HUB_CACHE": "~/old", "HF_HUB_CACHE": "$HOME/new"},
        {"HF_HOME": "$HOME/home"},
    ],
)
def test_a_model_is_looked_for_where_its_library_puts_it(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    asking = "from huggingface_hub.constants import HF_HUB_CACHE; print(HF_HUB_CACHE)"
    cache = subprocess.check_output([sys.executable, "-c", asking], encoding="utf-8").strip()
    os.makedirs(refs := os.path.join(cache, "models--a--b", "refs"))
    with open(os.path.join(refs, "main"), "w", encoding="utf-8") as ref:
        ref.write("abc")
    assert model_files.folder_of("a/b") == os.path.join(cache, "models--a--b", "snapshots", "abc")
