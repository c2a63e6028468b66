"""Parses the URL of a PostgreSQL vault. Hooks use it, so it does not import the driver."""

import re

from onrecord.model.errors import InputError

# Where libpq would take part of a password for a host, port or user, this does not match.
_PARTS = re.compile(
    r"""(?P<scheme>\w+://) (?: (?P<user>[^:@/?]*) (?P<password>:[^@/]*)? @ )?
        (?P<place> (?: (?:\[[^]@/]*\] | [^][:@/?,]*) (?::\d*)? (?:,|(?=[/?]|$)) )+ (?:/[^@?]*)? )
        (?: \? (?P<options>[^@]*) )?""",
    re.VERBOSE,
)
_OPTION = re.compile(r"([a-z_]+)=[^=]*")
_SECRET_OPTION = re.compile("password|secret|_key$")
_UNUSABLE = re.compile(r"[\0-\x20\ud800-\udfff]|%00")


class DatabaseUrl:
    """A PostgreSQL URL that omits its secrets when printed or pickled. `whole` has them."""

    def __init__(self, whole: str) -> None:
        parts = None if _UNUSABLE.search(whole) else _PARTS.fullmatch(whole)
        written = parts["options"].split("&") if parts and parts["options"] else []
        options = list(filter(None, map(_OPTION.fullmatch, written)))
        if parts is None or len(options) < len(written):
            raise invalid_url()
        shown = "&".join(option[0] for option in options if not _SECRET_OPTION.search(option[1]))
        user = f"{parts['user']}@" if parts["user"] else ""
        self._shown = f"{parts['scheme']}{user}{parts['place']}{'?' if shown else ''}{shown}"
        self.whole = whole
        self.has_password = bool(parts["password"]) or shown != (parts["options"] or "")

    def __str__(self) -> str:
        return self._shown

    __repr__ = __str__

    def __reduce__(self) -> tuple[type["DatabaseUrl"], tuple[str]]:
        return DatabaseUrl, (self._shown,)

    def __deepcopy__(self, _: object) -> "DatabaseUrl":
        return self


def invalid_url() -> InputError:
    """Return the error for a malformed URL. It does not quote the URL."""
    return InputError(
        "invalid_location",
        "That is not a PostgreSQL URL. Write postgresql://USER@HOST:PORT/DATABASE?OPTION=VALUE, "
        "and percent-encode any of @ / ? & % or a space in a name or password.",
    )
