"""Digests of things that are looked up but must not be stored, such as a host's session id."""

import hashlib


def digest_of(*parts: str) -> str:
    """Return a digest of 32 hex digits that identifies this sequence of strings."""
    data = "".join(f"{len(part)}:{part}" for part in parts).encode(errors="surrogatepass")
    return hashlib.sha256(data).hexdigest()[:32]


def session_name(principal: str, agent: str, session_id: str) -> str:
    """Return the digest under which a session is stored, in place of its id."""
    return digest_of(principal, agent, session_id)
