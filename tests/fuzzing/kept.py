"""Targets that read the files which people keep for onrecord."""

import json
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

from fuzzing.rig import Target, must
from onrecord.bench.cases import read_cases
from onrecord.model.results import to_json
from onrecord.model.shared_state import NoteStore
from onrecord.pack_files.pack_export import export_packs
from onrecord.pack_files.pack_import import apply_edits, read_edits
from onrecord.state.aged_claims import aged_claims
from onrecord.state.drift_scan import scan
from onrecord.state.row_updates import read_row, set_row
from onrecord.state.session_briefing import full_briefing
from onrecord.vault.settings import read_settings
from onrecord.vault.staleness.state_config import find_config
from onrecord.vault.staleness.state_files import read_state
from onrecord.vault.workspace.git_refs import head_ref
from onrecord.vault.workspace.projects import project_packs

TABLE = (
    files("onrecord.state").joinpath("guides", "SHARED_STATE.md").read_bytes()
    + b"| Thesis | Published (2026-03-01) | `ls thesis.pdf` | `thesis\\|dissertation` |\n"
    + b"| API port | 8080 on api.acme.example, v2.1 (2026-03-02) | | `api (port)?` |\n"
)
CONFIG = b"""\
[memgov]
shared_state = "SHARED_STATE.md"
max_inject_chars = 500
extra_stale_markers = ["with legal"]
resolved_markers = ["in the archive"]
resolution_words = ["once"]
[stores]
notes = "notes"
diary = { path = "diary", kind = "log" }
[freshness]
stale_days = 0
suppress_days = 3
"""
SETTINGS = b"""exclude = ["salary", 'caf\xc3\xa9\\d+']\nmodel = "~/models/a"\nstrict = true\n"""
_NOTES = b"""\
# Thesis

- Status: pending, waiting on review (since 2026-02-01).
  - ~~Blocked~~ -> done. It is still not published.

Blocked:
- API port

| The API port | is 9090 on `api.acme.example:9090`, v2.0 |
"""
_DISMISSAL = dict.fromkeys(("store", "text_sha256", "entity", "adjudicated", "rationale"), "a")
_GIT = b'[remote "origin"]\n\turl = git@git.example:acme/api.git\n\0ref: refs/heads/main'
_CASES = Path(__file__).parents[1] / "bench" / "independent_cases.jsonl"
_STATE_FILES = {"SHARED_STATE.md": TABLE, "memgov.toml": CONFIG, "notes/a.md": _NOTES}


def scanned(name):
    """A pass over the shared state, with the input as one of its files."""

    def read(rig, data):
        for path, content in (_STATE_FILES | {name: data}).items():
            rig.save(f"api/{path}", content)
        config, now = _confined(rig), datetime.now(UTC)
        json.dumps(to_json(scan(config, None, now)))
        aged_claims(config, None, now)
        full_briefing(config, None, chosen=True)

    return read


def read_and_set_row(rig, data):
    """The row that is set is there, and the others are as they were."""
    scanned("SHARED_STATE.md")(rig, data)
    config = _confined(rig)
    before = {(row.fact, row.state) for row in read_state(config).rows}
    set_row(config, rig.newcomer(), read_row("Zeppelin", "Moored (2026-03-03)", key="zeppelin"))
    after = {(row.fact, row.state) for row in read_state(config).rows}
    assert after == before | {("Zeppelin", "Moored (2026-03-03)")}


def read_page(rig, data):
    """Once its edits are applied, the export that follows has none."""
    owner, folder = rig.newcomer(), rig.folder / "export"
    export_packs(owner, folder, overwrite=True)
    rig.save("export/packs/money/pack.md", data)
    edits = read_edits(owner, folder)
    must(apply_edits, owner, folder, [edit for edit in edits if edit.actionable][:8])
    must(export_packs, owner, folder, overwrite=True)
    assert must(read_edits, owner, folder) == []


def exported(name):
    def seeds(rig):
        rig.owner.describe_pack("money", description="Bills", keywords=["rent"])
        for text in ("The café costs <5 [net](x).", "Pay the rent:\n- by the 3rd"):
            rig.owner.tell(text, pack="money", at="2026-03-02T12:00Z")
        export_packs(rig.owner, rig.folder / "listed")
        return [(rig.folder / "listed" / name).read_bytes()]

    return seeds


def read_listing(rig, data):
    read_edits(rig.owner, rig.save("listed/.onrecord.json", data).parent)


def read_vault_settings(rig, data):
    read_settings(str(rig.save("settings/settings.toml", data).parent)).excludes("The salary.")


def read_git(rig, data):
    config, _, head = data.partition(b"\0")
    rig.save("api/.git/config", config)
    rig.save("api/.git/HEAD", head)
    assert project_packs(str(rig.workspace))
    head_ref(str(rig.workspace))


def cite(rig, data):
    """The first line names a place in the file that the others make up."""
    place, _, content = data.partition(b"\n")
    rig.save("api/a.md", content)
    owner = rig.vault.owner(rig.newcomer().principal, workspace=rig.workspace)
    owner.tell("The port is 80.", cites=[place.decode(errors="surrogateescape")])
    assert [hit.freshness for hit in must(owner.recall, "port").hits] == ["current"]


def _confined(rig):
    """Wherever the settings point, only the scratch folder is read and written."""
    return find_config(str(rig.workspace)).replace(
        state_file=str(rig.workspace / "SHARED_STATE.md"),
        out_dir=str(rig.workspace / "out"),
        stores=(NoteStore(name="notes", path=str(rig.workspace / "notes")),),
    )


TARGETS = {
    "state-table": Target(read_and_set_row, lambda _: [TABLE]),
    "state-config": Target(scanned("memgov.toml"), lambda _: [CONFIG]),
    "state-notes": Target(scanned("notes/a.md"), lambda _: [_NOTES]),
    "state-dismissals": Target(
        scanned("out/ADJUDICATIONS.jsonl"), lambda _: [json.dumps(_DISMISSAL).encode()]
    ),
    "pack-page": Target(read_page, exported("packs/money/pack.md")),
    "pack-listing": Target(read_listing, exported(".onrecord.json")),
    "settings": Target(read_vault_settings, lambda _: [SETTINGS]),
    "citation": Target(cite, lambda _: [b"a.md:2-3\n# A\nport = 80\nb\nport = 80\n"]),
    "git": Target(read_git, lambda _: [_GIT]),
    "bench-cases": Target(
        lambda rig, data: read_cases(rig.save("cases.jsonl", data)),
        lambda _: _CASES.read_bytes().split(b"\n")[:160:40],
    ),
}
