"""Every form in which a text could be left on a disk, and a search for them."""

import base64
import hashlib
import json
import pickle
import subprocess
import sys
from urllib.parse import quote

from onrecord.language.words import wording
from onrecord.model.digests import digest_of
from support import DEADLINE

_SEARCH = """
import os, pathlib, pickle, re, sys
traces = pickle.load(sys.stdin.buffer)
found = set()
for path in (path for root in sys.argv[1:] for path in pathlib.Path(root).rglob("*")):
    data = (os.fsencode(path.name) + (path.read_bytes() if path.is_file() else b"")).lower()
    data = re.sub(rb"\\0{64,}", bytes(64), data)
    found |= {(str(path), what) for trace, what in traces.items() if trace.lower() in data}
pickle.dump(found, sys.stdout.buffer)
"""


def of_words(stems):
    """A stem is in each of its inflections, whatever their letter case."""
    spellings = {spelling for stem in stems for spelling in (stem, stem.lower(), stem.upper())}
    spellings |= {escape(s) for s in spellings for escape in (quote, lambda s: json.dumps(s)[1:-1])}
    encodings = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "cp1252")
    forms = {spelling.encode(encoding) for spelling in spellings for encoding in encodings}
    for data in (spelling.encode() for spelling in spellings):
        # Base64 depends on where in a group of three the word begins.
        shifted = (base64.b64encode(bytes(shift) + data)[4:-4] for shift in range(3))
        forms |= {data.hex().encode(), *shifted}
    return dict.fromkeys(forms, "word")


def of_text(text):
    """Unsalted hashes, cut as short as could still confirm a guess."""
    versions = {text, text.lower(), wording(text), json.dumps(text)}
    digests = {
        hashlib.new(name, version.encode()).digest()
        for version in versions
        for name in ("md5", "sha1", "sha256", "sha512", "blake2b", "blake2s")
    }
    digests |= {bytes.fromhex(digest_of(version)) for version in versions}
    return {form: "hash" for d in digests for form in (d[:8], d[:6].hex().encode())}


def search(traces, *roots):
    """Pairs of a path and the kind of trace. In another process, to leave SQLite its locks."""
    command = [sys.executable, "-c", _SEARCH, *roots]
    return pickle.loads(
        subprocess.check_output(command, input=pickle.dumps(traces), timeout=DEADLINE)
    )
