"""The index of packs, and one pack as it is loaded."""

from collections.abc import Mapping

from onrecord.model.display import counted
from onrecord.model.manifests import Manifest
from onrecord.model.recall import FENCE, NOTICE, Recall, quote
from onrecord.model.value import Value

_PRECEDENCE = "A phrase under Precedence means what this pack says, not what it usually does."
_ROOM_FOR_HITS = 1_000


class PackEntry(Value):
    """One pack in a `PackIndex`.

    Attributes:
        name: The pack's name.
        records: How many of its records are in use.
        manifest: Its manifest, if it has one.
        topics: Those of its topics that are relevant to the task, if one was given.
    """

    name: str
    records: int
    manifest: Manifest | None
    topics: tuple[str, ...] = ()


class PackIndex(Value):
    """A list of packs, as `Owner.packs` and `Session.packs` return it.

    Attributes:
        packs: The packs, best first if a task was given.
        omitted: How many were left out, for lack of room or because nothing vouches for their
            names.
    """

    packs: tuple[PackEntry, ...]
    omitted: int = 0

    def render(self) -> str:
        """Return the index as fenced text for a model, with a line or two for each pack."""
        lines = [f"<{FENCE}>", NOTICE]
        for pack in self.packs:
            topics = f"; see topics {', '.join(pack.topics)}" if pack.topics else ""
            lines.append(f"Pack {pack.name}: {counted(pack.records, 'record')}{topics}.")
            if pack.manifest and pack.manifest.description:
                lines.append(quote(pack.manifest.description))
        if not self.packs:
            lines.append("No packs to show.")
        if self.omitted:
            lines.append(f"Left out: {counted(self.omitted, 'pack')}.")
        return "\n".join([*lines, f"</{FENCE}>"])


class Pack(Recall):
    """A loaded pack: a `Recall` of its main records, or of one of its topics.

    Attributes:
        name: The pack's name.
        manifest: Its manifest, if it has one.
        topic: The topic that was loaded, or None for the main records.
        topics: How many records each of its topics holds.
    """

    name: str
    manifest: Manifest | None
    topic: str | None
    topics: Mapping[str, int]

    def _heading(self, budget: int) -> str:
        lines = []
        if self.manifest and not self.topic:
            lines += ["Manifest:", quote(self.manifest.text)]
            lines += [_PRECEDENCE] if self.manifest.precedence else []
        if self.topics and not self.topic:
            named = ", ".join(f"{name} ({count:,})" for name, count in self.topics.items())
            lines.append(f"Topics to load when needed: {named}.")
        heading = "".join(f"\n{line}" for line in lines)
        return heading if len(heading.encode()) <= budget - _ROOM_FOR_HITS else ""
