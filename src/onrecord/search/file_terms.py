"""Computes the index terms under which the records about a file are found.

A hook looks these up on the first touch of every file, so this module imports little.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress

from onrecord.language.words import is_unspaced, pairs, plain, stem, tokens
from onrecord.model.canonical import MALFORMED, canonical
from onrecord.model.grounding import FAILURE, FILES, file_code

# No word has a space in it, so no text can pass for one of these terms.
_PREFIX = "file "


def attached_terms(attachments: Mapping[str, str]) -> list[str]:
    """Return the terms for the files that a record cites or worked on, and the failure it fixed."""
    if not attachments:
        return []
    codes = sorted(attached_codes(attachments))
    with suppress(*MALFORMED):
        codes += map(str, json.loads(attachments[FAILURE])["buckets"])
    return terms_of_codes(codes)


def terms_of_codes(codes: Iterable[str]) -> list[str]:
    """Return the index term for each code of a file or failure."""
    return [_PREFIX + code for code in codes]


def attached_codes(attachments: Mapping[str, str]) -> set[str]:
    """Return the codes of the files that a record cites or worked on.

    A malformed attachment contributes none.
    """
    from onrecord.model.citations import read_citations

    codes = {file_code(citation.path) for citation in read_citations(attachments)}
    with suppress(*MALFORMED):
        codes.update(map(str, json.loads(attachments.get(FILES, "[]"))))
    return codes


def is_file_term(term: str) -> bool:
    """Return whether a term stands for a file or failure rather than a word."""
    return term.startswith(_PREFIX)


def lookup_terms(paths: Iterable[str]) -> list[str]:
    """Return the terms to search for records about these files or their folders.

    Any such record has at least one of them.
    """
    terms = []
    for path in paths:
        names = (path.rpartition("/")[2], *folders_of(path))
        terms += [_PREFIX + file_code(path), *filter(None, map(_term_of, names))]
    return list(dict.fromkeys(terms))


def attached_parts(paths: Iterable[str]) -> list[str]:
    """Return the strings to search for in stored attachments, for records about these files."""
    # The attachments are stored as JSON, and each of them is JSON itself.
    quoted = ((file_code(path), canonical(canonical(path))[1:-1]) for path in paths)
    return [part for parts in quoted for part in parts]


def folders_of(path: str) -> list[str]:
    """Return the folders above a file, except the topmost, whose name is an ordinary word."""
    parts = path.split("/")
    return ["/".join(parts[:depth]) for depth in range(2, len(parts))]


def _term_of(name: str) -> str:
    """Return the index term of the longest token in a file or folder name."""
    token = max(tokens(name), key=len, default="")
    return stem(plain(pairs(token)[0] if is_unspaced(token) else token))
