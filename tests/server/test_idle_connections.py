"""Connections that say nothing neither keep others out nor fill the log."""

import http.client
import logging
import re
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest

from onrecord.console import connections
from onrecord.server.repeated_logs import RepeatFilter
from support import DEADLINE

FEW_FILES = (
    "import resource, runpy; resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)); "
    "runpy.run_module('onrecord', run_name='__main__')"
)
OPENINGS = (
    b"",
    b"POST /mcp HT",
    b"POST /console/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n",
    b"\0 not HTTP\r\n\r\n",
)


@pytest.mark.slow
@pytest.mark.parametrize("tls", [False, True])
def test_a_server_with_more_idle_connections_than_files_answers(vault, folder, certificate, tls):
    serve = [sys.executable, "-c", FEW_FILES, "--vault", folder, "serve", "--port", "0"]
    serve += ["--tls-cert", certificate[0], "--tls-key", certificate[1]] if tls else []
    with (
        (folder.parent / "log").open("w+", encoding="utf-8") as log,
        subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=log, encoding="utf-8") as process,
        ExitStack() as idle,
    ):
        try:
            port = urlsplit(process.stdout.readline().split()[-1]).port
            for number in range(400):
                held = idle.enter_context(socket.create_connection(("127.0.0.1", port), DEADLINE))
                held.sendall(b"" if tls else OPENINGS[number % len(OPENINGS)])
            trust = {"context": ssl.create_default_context(cafile=certificate[0])} if tls else {}
            kind = http.client.HTTPSConnection if tls else http.client.HTTPConnection
            with closing(kind("localhost", port, timeout=15, **trust)) as client:
                client.request("GET", "/healthz")
                assert client.getresponse().read() == b'{"status":"ok"}'
        finally:
            idle.close()
            process.terminate()
        assert process.wait(DEADLINE) == 0
        log.seek(0)
        assert len(log.readlines()) <= 3


@pytest.mark.slow
def test_and_so_does_the_console(vault, folder):
    serve = [sys.executable, "-c", FEW_FILES, "--vault", folder, "console", "--no-open"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(serve, encoding="utf-8", **pipes) as process, ExitStack() as idle:
        try:
            port = int(next(filter(None, map(re.compile(r":(\d+)/").search, process.stdout)))[1])
            for _ in range(200):
                idle.enter_context(socket.create_connection(("127.0.0.1", port), DEADLINE))
            with closing(http.client.HTTPConnection("localhost", port, timeout=15)) as client:
                client.request("GET", "/")
                assert client.getresponse().status == 401
        finally:
            idle.close()
            process.kill()


@pytest.fixture
def listener():
    with connections.Listener(socket.create_server(("127.0.0.1", 0)), most=2) as listening:
        listening.settimeout(DEADLINE)
        yield listening


@pytest.fixture
def connect(listener):
    with ExitStack() as stack:

        def connected():
            client = socket.create_connection(listener.getsockname(), DEADLINE)
            stack.enter_context(client)
            return client, stack.enter_context(listener.accept()[0])

        yield connected


def test_a_silent_connection_is_closed_in_time_but_not_one_that_awaits_a_reply(listener, connect):
    (silent, _), (waiting, served) = connect(), connect()
    listener.note(waiting.getsockname(), seconds=None)
    listener.close_overdue(float("inf"))
    assert silent.recv(1) == b""
    served.sendall(b"!")
    assert waiting.recv(1) == b"!"


def test_the_longest_idle_connection_makes_room(listener, connect):
    (first, _), (second, evicted) = connect(), connect()
    listener.note(first.getsockname(), seconds=60)
    with socket.create_connection(listener.getsockname(), DEADLINE) as third:
        with pytest.raises(BlockingIOError):
            listener.accept()
        assert second.recv(1) == b""
        evicted.close()
        with listener.accept()[0] as accepted:
            assert accepted.getpeername() == third.getsockname()


def test_a_repeated_message_is_logged_once_a_minute_with_a_count():
    repeats = RepeatFilter()

    def logged(message, at):
        record = logging.makeLogRecord({"msg": message, "created": at})
        return repeats.filter(record) and record.getMessage()

    assert [logged("a", at) for at in (0, 1, 59)] == ["a", False, False]
    assert logged("b", 59) == "b"
    assert logged("a", 61) == "a (and 2 more like it since the last)"
