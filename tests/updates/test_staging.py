"""`update stage`, against HTTPS servers on loopback."""

import base64
import hashlib
import io
import ipaddress
import ssl
import stat
import sys
import threading
import zipfile
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from onrecord.updates import download, wheels
from onrecord.updates.staged_update import stage
from support import DEADLINE, refused

NAME, INFO = "onrecord-9.1-py3-none-any.whl", "onrecord-9.1.dist-info"
WHEEL, SUMS = f"/releases/9.1/{NAME}", "/releases/9.1/SHA256SUMS"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        reply = self.server.replies.get(self.path)
        with suppress(OSError):
            if callable(reply):
                return reply(self)
            self.send_response({bytes: 200, str: 302}.get(type(reply), 404))
            if isinstance(reply, str):
                self.send_header("Location", reply)
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else b"")
        return None

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    day = timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(loopback, critical=False).sign(key, hashes.SHA256())
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    path = tmp_path_factory.mktemp("tls") / "server.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    path.write_bytes(signed.public_bytes(pem) + private)
    return path


@pytest.fixture
def serve(certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    with ExitStack() as running:

        def start():
            server = running.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.asked, server.replies = [], {}
            server.url = f"https://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            running.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def server(serve, folder):
    started = serve()
    configure(folder, f'repository = "{started.url}/releases/"')
    publish(started, wheel())
    return started


def configure(folder, text, encoding="utf-8"):
    folder.mkdir(0o700, exist_ok=True)
    (folder / "updates.toml").write_text(text, encoding=encoding)


def wheel(extra=(), *, version="9.1", unlisted=(), method=zipfile.ZIP_DEFLATED):
    files = [
        ("onrecord/__init__.py", b"raise SystemExit('it was run')"),
        (f"{INFO}/METADATA", f"Name: onrecord\nVersion: {version}\n".encode()),
        *extra,
    ]
    rows = [
        f"{getattr(name, 'filename', name)},sha256={encoded(data)},{len(data)}\n"
        for name, data in files
    ]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in (*files, *unlisted):
            archive.writestr(name, data)
        archive.writestr(f"{INFO}/RECORD", "".join(rows) + f"{INFO}/RECORD,,\n")
    return buffer.getvalue()


def encoded(data):
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


def publish(server, data):
    sums = f"{'0' * 64}  other.tar.gz\r\n{hashlib.sha256(data).hexdigest()} *{NAME}\r\n"
    server.replies |= {WHEEL: data, SUMS: sums.encode("utf-8-sig")}


def fails(folder, code, version="9.1", **options):
    with refused(code) as caught:
        stage(str(folder), version, **options)
    assert not (folder / "updates").exists()
    return str(caught.value)


def test_a_release_is_staged_and_not_unpacked(server, folder):
    result = stage(str(folder), "9.1").as_dict()
    assert (result["version"], result["files"], result["pinned"]) == ("9.1", 3, False)
    assert list((folder / "updates").iterdir()) == [Path(result["path"])]
    assert Path(result["path"]).read_bytes() == server.replies[WHEEL]
    publish(server, wheel([("onrecord/more.py", b"")]))
    with refused("release_changed"):
        stage(str(folder), "9.1")


def test_a_given_digest_outranks_the_repositorys(server, folder):
    fails(folder, "invalid_release", sha256="0" * 64)
    digest = hashlib.sha256(server.replies[WHEEL]).hexdigest()
    assert stage(str(folder), "9.1", sha256=digest.upper()).pinned
    assert SUMS not in server.asked


def test_there_is_no_default_repository(folder):
    assert "updates.toml" in fails(folder, "no_repository")


def test_bad_input_asks_no_server(server, folder):
    for version in ("", "latest", "../9.1", "9.1/x", "9.1\n"):
        fails(folder, "invalid_version", version)
    fails(folder, "invalid_digest", sha256="abc")
    host = server.url.removeprefix("https://")
    for url in (f"http://{host}", f"https://a:b@{host}", f"https://{host}/?a", "file:///x", ""):
        configure(folder, f'repository = "{url}"', "utf-16")
        fails(folder, "invalid_settings")
    assert server.asked == []


def test_an_unknown_certificate_is_refused(server, folder, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    fails(folder, "untrusted_server")


def test_a_redirect_stays_where_the_operator_allowed(server, serve, folder):
    elsewhere, data = serve(), server.replies[WHEEL]
    elsewhere.replies["/assets/x?token=1"] = server.replies["/releases/x"] = data
    plain = server.url.replace("https", "http")
    for target in (
        *(f"{elsewhere.url}/releases/x", f"{plain}/releases/x", f"file://{sys.executable}"),
        *("/other/x", "/releases-of-others/x", "../../x", "/releases/%2e%2e/x", WHEEL),
        f"{server.url}/releases/../x",
        f"{server.url}@{elsewhere.url.removeprefix('https://')}/releases/x",
    ):
        server.replies[WHEEL] = target
        fails(folder, "redirected")
    assert (set(server.asked), elsewhere.asked) == ({WHEEL, SUMS}, [])
    allowed = f'repository = "{server.url}/releases"\nredirects = ["{elsewhere.url}/assets"]'
    configure(folder, allowed)
    for target in ("../x", f"{elsewhere.url}/assets/x?token=1"):
        server.replies[WHEEL] = target
        assert stage(str(folder), "9.1").files == 3


@pytest.mark.parametrize(
    "name",
    [
        *("../x.py", "/tmp/x.py", "onrecord/../../x.py", "onrecord/..\\..\\x.py", "C:/x.py"),
        *("x.pth", "pip/__init__.py", "onrecord-9.1.data/scripts/x", "onrecord/aux.py"),
        *("onrecord/__INIT__.py", "onrecord//x.py", link("onrecord/x.py")),
    ],
    ids=lambda name: getattr(name, "filename", name),
)
def test_a_path_that_escapes_or_clashes_is_refused(name):
    with refused("invalid_release"):
        wheels.check_wheel(wheel([(name, b"x")]), "9.1")


def test_a_wrong_or_swollen_archive_is_refused(server, folder, monkeypatch):
    monkeypatch.setattr(wheels, "UNPACKED_BYTES", 1 << 20)
    monkeypatch.setattr(wheels, "MOST_FILES", 10)
    bomb = wheel([("onrecord/zeros", bytes(2 << 20))])
    for data in (
        bomb,
        bomb.replace((2 << 20).to_bytes(4, "little"), (9).to_bytes(4, "little")),
        wheel([(f"onrecord/{n}.py", b"") for n in range(10)]),
        wheel([("../x.py", b"")]),
        wheel(method=zipfile.ZIP_BZIP2),
        wheel(version="1.0"),
        wheel(unlisted=[("onrecord/extra.py", b"")]),
        wheel()[:-30],
    ):
        publish(server, data)
        fails(folder, "invalid_release")
    publish(server, wheel())
    server.replies[WHEEL] = wheel([("onrecord/swapped.py", b"")])
    assert "SHA256SUMS" in fails(folder, "invalid_release")


def test_a_download_is_bounded(server, folder, monkeypatch):
    fails(folder, "not_found", "9.2")
    released = threading.Event()

    def endless(handler):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while True:
            handler.wfile.write(bytes(1 << 16))

    for reply, code in [
        (endless, "too_large"),
        (
            lambda h: h.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 9\r\n\r\nx"),
            "download_failed",
        ),
        (lambda h: h.wfile.write(b"nonsense"), "download_failed"),
        (lambda h: h.send_error(500), "download_failed"),
    ]:
        server.replies[SUMS] = reply
        fails(folder, code)
    monkeypatch.setattr(download, "DEADLINE_SECONDS", 0.1)
    server.replies[SUMS] = lambda _: released.wait(DEADLINE)
    assert "too slow" in fails(folder, "download_failed")
    released.set()
