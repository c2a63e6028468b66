"""The index of packs, and one pack as it is loaded."""

from collections.abc import Mapping

from onrecord.model.display import counted
from onrecord.model.manifests import Manifest
from onrecord.model.recall import FENCE, NOTICE, Recall, quote
from onrecord.model.value import Value

_PRECEDENCE = "A phrase under Precedence means what this pack says, not what it usually does."
_ROOM_FOR_HITS = 1_000


class PackEntry(Value):
    name: str
    records: int  # in use
    manifest: Manifest | None
    topics: tuple[str, ...] = ()  # those that the task bears on


class PackIndex(Value):
    packs: tuple[PackEntry, ...]
    omitted: int = 0  # packs for which there was no room, or whose names nothing vouches for

    def render(self) -> str:
        """Fenced text for a model: a few lines for each pack."""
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
    """A pack's manifest with its memory, or with one of its topics."""

    name: str
    manifest: Manifest | None
    topic: str | None
    topics: Mapping[str, int]  # how many records each holds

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
