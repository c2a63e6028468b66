"""Puts a checked release where the operator can look at it, and install it by hand."""

import hashlib
import os
import re

from onrecord.files import text_files
from onrecord.files.creation import new_private_file
from onrecord.files.folders import FOLDER_MODE
from onrecord.files.os_failures import file_errors
from onrecord.files.reads import read_file
from onrecord.model.errors import InputError
from onrecord.model.value import Value
from onrecord.updates import wheels
from onrecord.updates.download import download
from onrecord.updates.repository import Repository, read_repository

_FOLDER = "updates"
_SUMS = "SHA256SUMS"
_SUMS_BYTES = 64 << 10
_VERSION = re.compile(r"\d{1,9}(\.\d{1,9}){0,3}((a|b|rc|\.post|\.dev)\d{1,9}){0,3}", re.ASCII)
_DIGEST = "[0-9a-fA-F]{64}"


class StagedUpdate(Value):
    """A verified wheel that has been saved in the vault's `updates` folder."""

    version: str
    path: str
    sha256: str
    pinned: bool  # False if only the repository itself gave the digest
    files: int


def stage(vault_folder: str, given: str, *, sha256: str | None = None) -> StagedUpdate:
    """Download and verify a release's wheel, and save it without installing it.

    Args:
        given: The release's folder in the repository: its version, with or without a `v`.
        sha256: The expected digest. By default it is taken from the release's `SHA256SUMS`.
    """
    if not _VERSION.fullmatch(version := given.removeprefix("v")):
        raise InputError("invalid_version", "Give the version as in 1.2.0 or v1.2.0.")
    if sha256 is not None and not re.fullmatch(_DIGEST, sha256):
        raise InputError("invalid_digest", "Give --sha256 as 64 hex digits.")
    repository, name = read_repository(vault_folder), f"{wheels.PROJECT}-{version}-py3-none-any.whl"
    expected = (sha256 or _listed_digest(repository, given, name)).lower()
    data = download(repository, f"{given}/{name}", wheels.WHEEL_BYTES)
    if hashlib.sha256(data).hexdigest() != expected:
        raise wheels.refusal(f"it does not match {'--sha256' if sha256 else _SUMS}")
    files = wheels.check_wheel(data, version)
    path = os.path.join(vault_folder, _FOLDER, name)
    _keep(path, data)
    return StagedUpdate(
        version=version, path=path, sha256=expected, pinned=bool(sha256), files=files
    )


def _listed_digest(repository: Repository, release: str, name: str) -> str:
    """Download the release's `SHA256SUMS`, and return its one digest for the named file."""
    sums = text_files.decode(download(repository, f"{release}/{_SUMS}", _SUMS_BYTES), _SUMS)
    line = rf"^({_DIGEST})[ \t]+\*?(?:\S*/)?{re.escape(name)}[ \t]*$"
    digests: set[str] = set(re.findall(line, sums, re.MULTILINE))
    if len(digests) != 1:
        raise wheels.refusal(f"{_SUMS} does not give one digest for {name}")
    return digests.pop()


def _keep(path: str, data: bytes) -> None:
    """Save the wheel, refusing if the same release was staged before with other bytes."""
    with file_errors(path):
        os.makedirs(os.path.dirname(path), FOLDER_MODE, exist_ok=True)
        staged = read_file(path)
    if staged is None:
        with new_private_file(path) as file:
            file.write(data)
    elif staged != data:
        raise InputError(
            "release_changed",
            f"{path} was staged with other bytes, and a release should never change. "
            "Find out why before you delete it.",
        )
