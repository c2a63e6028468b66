from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from team_support import TeamServer


@pytest.fixture
def start_server(location, tmp_path_factory, monkeypatch):
    """Each has a home of its own, so on PostgreSQL they share nothing but the database."""
    started = []

    def start(**options):
        with monkeypatch.context() as patch:
            patch.setenv("HOME", str(tmp_path_factory.mktemp("server")))
            started.append(TeamServer(location, **options).start())
        return started[-1]

    yield start
    for running in started:
        running.stop()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def certificate(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (tmp_path / "cert.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    return tmp_path / "cert.pem", tmp_path / "key.pem"
