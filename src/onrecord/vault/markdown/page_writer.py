"""Writes the pages of an export. The same records always give the same text."""

from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files

from onrecord.model.display import day
from onrecord.model.manifests import read_manifest
from onrecord.model.recall import NOTICE, Hit
from onrecord.model.results import Record
from onrecord.model.value import Value
from onrecord.model.vocabulary import Kind
from onrecord.vault.markdown.entry_syntax import escape, mark, write_entry

INDEX, SKILL, PACKS = "index.md", "SKILL.md", "packs"
HEADINGS = {
    Kind.MANIFEST: "Manifest",
    Kind.PREFERENCE: "Preferences",
    Kind.PROCEDURE: "Procedures",
    Kind.POINTER: "Pointers",
    Kind.GOAL: "Goals",
    Kind.DECISION: "Decisions",
    Kind.FACT: "Facts",
    Kind.CONTINUITY: "Open threads",
    Kind.SUMMARY: "Summaries",
    Kind.OBSERVATION: "Observations",
    Kind.EVENT: "Events",
    Kind.EPISODE: "Episodes",
}
BANNER = f"> {NOTICE}"


class PackSnapshot(Value):
    """One pack's manifest and hits at one moment, with the ids that failed their check."""

    name: str
    manifest: Record | None
    parts: Mapping[str | None, Sequence[Hit]]  # by topic
    damaged: tuple[str, ...]

    @property
    def hits(self) -> list[Hit]:
        """Return the hits of all topics."""
        return [hit for hits in self.parts.values() for hit in hits]

    @property
    def ids(self) -> list[str]:
        """Return the ids of the hits and of the manifest."""
        return [hit.id for hit in self.hits] + ([self.manifest.id] if self.manifest else [])


def write_pages(packs: Sequence[PackSnapshot]) -> dict[str, str]:
    """Return the text of every page of an export, by relative path."""
    pages = {
        SKILL: files("onrecord.vault.markdown").joinpath("data", SKILL).read_text(encoding="utf-8")
    }
    for pack in packs:
        pages[path_of(pack.name)] = _page(pack.name, _manifest(pack), pack.parts.get(None, ()))
        for topic in filter(None, pack.parts):
            pages[path_of(pack.name, topic)] = _page(f"{pack.name}: {topic}", [], pack.parts[topic])
    manifests = {pack.name: pack.manifest.text if pack.manifest else "" for pack in packs}
    return pages | {INDEX: write_index(manifests, pages)}


def write_index(manifests: Mapping[str, str], paths: Iterable[str]) -> str:
    """Return the text of the index page, given each pack's manifest and the pages' paths.

    It has no counts or dates, so that it changes only with the packs and their manifests.
    """
    blocks, paths = ["# Memory packs", BANNER], sorted(paths)
    for name in sorted(manifests):
        blocks += [f"## [{name}]({path_of(name)})", *_fields(manifests[name])]
        folder = path_of(name, "*").removesuffix("*.md")
        topics = [f"[{p[len(folder) : -3]}]({p})" for p in paths if p.startswith(folder)]
        blocks += [f"On demand: {', '.join(topics)}"] if topics else []
    return "\n\n".join(blocks) + "\n"


def path_of(pack: str, topic: str | None = None) -> str:
    """Return the relative path of a pack's main page, or of one of its topic pages.

    A colon becomes a dot: Windows allows no colon in a name, and no pack name has a dot.
    """
    folder = f"{PACKS}/{pack.replace(':', '.')}"
    return f"{folder}/topics/{topic}.md" if topic else f"{folder}/pack.md"


def pack_in(path: str) -> str:
    """Return the name of the pack that a page's relative path belongs to."""
    return path.split("/")[1].replace(".", ":")


def _page(title: str, manifest: Sequence[str], hits: Sequence[Hit]) -> str:
    blocks = [f"# {title}", BANNER, *manifest]
    ordered = sorted(hits, key=lambda hit: (day(hit.at), hit.text, hit.id))
    for kind in dict.fromkeys([*HEADINGS, *Kind]):
        if entries := [write_entry(hit) for hit in ordered if hit.kind is kind]:
            blocks += [f"## {HEADINGS.get(kind, kind.capitalize())}", "\n".join(entries)]
    return "\n\n".join(blocks) + "\n"


def _manifest(pack: PackSnapshot) -> list[str]:
    if pack.manifest is None:
        return []
    return [f"## {HEADINGS[Kind.MANIFEST]} {mark(pack.manifest.id)}", *_fields(pack.manifest.text)]


def _fields(manifest: str) -> list[str]:
    return escape(read_manifest(manifest).text).splitlines()
