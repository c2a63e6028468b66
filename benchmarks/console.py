"""Times each page of the console on a large vault, beside the same page on a small one.

    python benchmarks/console.py [--records 100000] [--rounds 5] [--folder KEPT]

Both vaults have the same shape. A twentieth of the records are held, another twentieth derive from
one record, agents have read that record as often, and a tenth come from one site. The log has as
many reads as there are records. Times are medians of CPU time for a whole request, without a
socket or a browser, and rounds are interleaved. It exits 1 if a page is over its limit.
"""

import argparse
import re
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from made_up import Language
from starlette.testclient import TestClient

from onrecord import AuditEntry, Vault
from onrecord.console.app import create_app
from onrecord.console.login_policy import LoginPolicy, Visitor
from onrecord.vault.handles import context_of

SMALL = 1_000
# As a multiple of the same page's time on the small vault. With nothing paged it would be 100.
LIMIT = 20
ROOT = "The survey of the northern orchard is the source of much else."
UNREAD = "Nobody has ever asked about the southern orchard."
PACKS = ("personal", "mail", "money", "travel")


def fill(vault, records):
    language, now, share = Language(), datetime.now(UTC), records // 20

    def notes(count, **fields):
        for n in range(count):
            at = now - timedelta(days=365 * n / count)
            yield {"text": language.text(1), "at": at, "pack": PACKS[n % len(PACKS)], **fields}

    owner, clean = vault.owner("me"), vault.session("me", agent="planner", watched=True)
    root = owner.tell(ROOT, subject="root").id
    owner.tell(UNREAD, subject="unread")
    clean.remember_many(notes(share, derived_from=[root]))
    clean.remember_many(notes(12 * share))
    vault.session("me", agent="chat").remember_many(notes(4 * share))
    browser = vault.session("me", agent="browser")
    browser.remember_many(notes(2 * share, source="web", origin="https://bad.example/page"))
    subjects = [f"setting {n}" for n in range(share // 10)]
    for subject in subjects:
        owner.tell(language.text(1), subject=subject)
    browser.remember_many({"text": language.text(1), "subject": s} for s in subjects * 10)
    log_reads(vault, root, records)


def log_reads(vault, root, count):
    """Straight into the log, since real recalls would take minutes."""
    others = [record.id for record in vault.owner("me").records(pack="mail", limit=10).records]
    for n in range(count):
        ids = (*others[1:], others[0] if n % 20 else root)
        entry = AuditEntry(at=datetime.now(UTC), actor="agent:chat", action="get", records=ids)
        context_of(vault).store.activity.log_read("me", entry)


def pages(vault, records):
    """Each page's path, and what it must hold to count."""
    owner, share = vault.owner("me"), records // 20
    root, unread = (owner.recall(text, k=1).hits[0].id for text in (ROOT, UNREAD))
    receipt = owner.recall(ROOT).receipt_id
    session = owner.records(agent="planner", limit=1).records[0].session
    since = (datetime.now(UTC) - timedelta(days=200)).date()
    rows, last = 'class="row"', share - 10
    return {
        "overview": ("/", "Memory over time"),
        "stale, last stretch": (f"/stale?offset={max(19 * share - 1_000, 0)}", "Check"),
        "review": ("/review", "Would replace"),
        "review, last page": (f"/review?offset={last}", "Would replace"),
        "unvouched, last page": (f"/review?tray=unvouched&offset={6 * share - 25}", "Confirm"),
        "browse": ("/memory", rows),
        "browse, last page": (f"/memory?offset={19 * share - 25}", rows),
        "browse, any status, last page": (f"/memory?status=all&offset={records - 25}", rows),
        "browse, every filter": (
            f"/memory?pack=mail&trust=reported&writer=agent:chat&since={since}",
            rows,
        ),
        "search": ("/memory?q=northern+orchard", rows),
        "search, commonest word": ("/memory?q=the&offset=200", rows),
        "for an answer": ("/memory?q=northern+orchard&for=answer", rows),
        "for an action, commonest word": ("/memory?q=the&for=act", rows),
        "record, never read": (f"/records/{unread}", "No agent has read it"),
        "record, many children and reads": (f"/records/{root}", 'class="arrow'),
        "the same, last pages": (f"/records/{root}?relatives={last}&reads={last}", "agent chat"),
        "sessions": ("/sessions", "Agent planner"),
        "session, many records": (f"/sessions/{session}", "records saved"),
        "receipt": (f"/receipts/{receipt}", "Relied on"),
        "forget": (f"/forget?id={unread}", "Erase 1 record"),
        "forget, many children": (f"/forget?id={root}", "derived"),
        "forget a site": ("/forget?by=site&source=bad.example", "from this site"),
    }


def client_for(vault):
    visitor = Visitor(principal="me", secret="benchmark")
    access = LoginPolicy(
        authenticate=lambda _: visitor, sign_in=lambda _: None, hosts=None, local=True
    )
    return TestClient(create_app(vault, access))


def timed(client, path, expected):
    started = time.process_time()
    response = client.get(path)
    spent = time.process_time() - started
    if response.status_code != 200 or expected not in response.text:
        sys.exit(f"{path} gave {response.status_code}: {re.sub('<[^>]*>', '', response.text)}")
    return spent * 1e3, len(response.content)


def compare(small, large, options):
    sides = [(client_for(v), pages(v, n)) for v, n in ((small, SMALL), (large, options.records))]
    print(f"{'ms':<33} {SMALL:>8,} {options.records:>8,} {'ratio':>6} {'first':>6} {'kB':>4}")
    over = False
    for name in sides[0][1]:
        rounds = [[timed(c, *paths[name]) for c, paths in sides] for _ in range(options.rounds)]
        few, many = (statistics.median(each[side][0] for each in rounds) for side in (0, 1))
        first, size = rounds[0][1]
        over |= many > LIMIT * few
        print(
            f"{name:<33} {few:>8.0f} {many:>8.0f} {many / few:>6.1f} {first:>6.0f} {size >> 10:>4}"
        )
    return over


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--folder", type=Path, help="Keep the vaults here, and use them again.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)).resolve()
        with Vault.open(folder / "small") as small, Vault.open(folder / "large") as large:
            for vault, records in ((small, SMALL), (large, options.records)):
                if not vault.owner("me").summary().records:
                    fill(vault, records)
            return compare(small, large, options)


if __name__ == "__main__":
    sys.exit(main())
