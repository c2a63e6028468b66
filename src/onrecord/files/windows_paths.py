"""Reads the other ways in which a path on Windows can be spelled."""

import re

_DEVICE = re.compile(r"(?i)^//[?.]/(UNC/)?")
# As an administrative share, in Git Bash, in WSL and in Cygwin.
_DRIVE = re.compile(
    r"(?i)^(?://(?:localhost|127\.0\.0\.1)/([a-z])\$|(?:/mnt|/cygdrive)?/([a-z])(?=/))"
)
_HOME = re.compile(r"^\$(?:HOME\b|\{HOME\})")
_SHARE = re.compile(r"(?i)[\\/]{2}(?:[?.][\\/]UNC[\\/])?(?!wsl[$.])(\w[\w.$@-]*[\\/].*)")


def plain_spelling(written: str) -> str:
    """Return a path as Windows' own programs take it, with forward slashes."""
    path = _DEVICE.sub(lambda device: "//" if device[1] else "", written.replace("\\", "/"))
    path = _DRIVE.sub(lambda drive: f"{drive[1] or drive[2]}:".upper(), path)
    return _HOME.sub("~", re.sub(r"^/tmp(?=/|$)", "${TEMP}", path))


def on_share(path: str) -> str | None:
    """Return the host and path of a file on a network share, or None for any other path."""
    share = _SHARE.fullmatch(path)
    return share[1].replace("\\", "/") if share else None
