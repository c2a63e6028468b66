"""The rows of `SHARED_STATE.md`, and the settings by which notes are compared with them."""

from onrecord.model.value import Value

STATE_FILE = "SHARED_STATE.md"
CONFIG_FILE = "memgov.toml"


class Row(Value):
    """One row of the shared-state table, with its cells as written, Markdown included."""

    fact: str
    state: str
    verify: str = ""
    key: str = ""
    line: int = 0  # from 1, if it stands in a file
    record: str | None = None  # if it comes from the vault


class Markers(Value):
    """A user's own status words."""

    stale: tuple[str, ...] = ()
    resolved: tuple[str, ...] = ()
    excuses: tuple[str, ...] = ()  # a sentence with one of these is never drift
    only_stale: bool = False  # `stale` replaces the built-in words
    only_resolved: bool = False


class NoteStore(Value):
    """A folder of Markdown notes, or one file."""

    name: str
    path: str
    log: bool = False  # it records what was true at the time
    discovered: bool = False  # no configuration named it


class StateConfig(Value):
    """The settings for comparing notes with shared state. All paths are absolute."""

    root: str
    state_file: str
    out_dir: str
    file: str | None = None  # where these settings were read
    stores: tuple[NoteStore, ...] = ()
    markers: Markers = Markers()
    inject: bool = True
    max_inject_chars: int = 8_000
    stale_days: float = 2
    suppress_days: float = 3
