"""The decisions, without a file or a clock."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.ledger.checkpoints import Checkpoint
from onrecord.model.keys import KEY_PREFIX, Key
from onrecord.sync import decisions
from onrecord.sync.signed_manifests import Batch, DeviceHead

NOW = datetime(2026, 1, 1, tzinfo=UTC)
ME, DESK, PHONE, LOST, UNKNOWN = (digit * 32 for digit in "01234")
KEYS = [
    Key(id=KEY_PREFIX + DESK, public_key="desk", own_device=True),
    Key(id=KEY_PREFIX + PHONE, public_key="phone", own_device=True),
    Key(id=KEY_PREFIX + LOST, public_key="lost", own_device=True, revoked_at=1),
]
CIRCLE = decisions.DeviceKeyring(
    principal="ana", own_key=KEY_PREFIX + ME, keys={k.id: k for k in KEYS}
)


@pytest.mark.parametrize(
    ("replica", "first", "proven", "revoked", "obstacle"),
    [
        (DESK, 6, True, (), None),
        (DESK, 2, True, (), None),
        (DESK, 7, True, (), "missing_dependency"),
        (DESK, 6, False, (), "unproven"),
        (UNKNOWN, 6, False, (), None),
        (LOST, 6, True, (), "revoked_dependency"),
        (LOST, 6, False, ("lost",), None),
    ],
)
def test_what_keeps_a_batch_waiting(replica, first, proven, revoked, obstacle):
    batch = Batch(replica=replica, first=first, last=9, revoked=revoked)
    assert decisions.obstacle(CIRCLE, batch, 5, proven=proven) == obstacle


@pytest.mark.parametrize(
    ("replica", "held", "fork"),
    [
        (DESK, "a", False),
        (DESK, "b", True),
        (DESK, None, False),
        (ME, None, True),
        (LOST, "b", False),
    ],
)
def test_what_is_a_fork(replica, held, fork):
    signed = Checkpoint(principal="ana", replica=replica, position=3, hash="a")
    assert decisions.shows_fork(CIRCLE, signed, held) is fork


@pytest.mark.parametrize(
    ("version", "days", "objection"),
    [(5, 14, None), (4, 0, "older_head"), (6, 15, "expired_head"), (4, 15, "older_head")],
)
def test_what_is_wrong_with_a_head(version, days, objection):
    head = DeviceHead(version=version, issued_at=NOW - timedelta(days=days))
    assert decisions.head_objection(head, 5, NOW) == objection


@pytest.mark.parametrize(
    ("desk", "phone", "start"),
    [
        ({}, {}, 10),
        ({"readers": (ME,)}, {}, 5),
        ({"lengths": {DESK: 8}}, {}, 5),
        ({}, {"readers": (ME,)}, 5),
        ({}, {"lacks": (DESK,)}, 5),
    ],
)
def test_a_chain_is_relayed_only_to_a_device_that_cannot_get_it(desk, phone, start):
    heads = {
        DESK: DeviceHead(lengths={DESK: 9}, readers=(ME, PHONE), lacks=()).replace(**desk),
        PHONE: DeviceHead(lengths={DESK: 4}, readers=(ME, DESK), lacks=()).replace(**phone),
    }
    assert decisions.first_wanted(CIRCLE, DESK, 9, heads) == start


_SPANS = st.tuples(st.integers(1, 12), st.integers(0, 12))


@given(_SPANS, st.lists(_SPANS.map(lambda span: (span[0], sum(span))), max_size=4))
def test_gaps_are_exactly_what_is_not_covered(wanted, covered):
    def positions(spans):
        return [position for first, last in spans for position in range(first, last + 1)]

    missing = sorted({*positions([wanted])} - {*positions(covered)})
    assert positions(decisions.gaps(wanted, covered)) == missing


def test_merging_keeps_few_batches_and_rewrites_each_event_three_times():
    live, written, most = [], 0, 0
    for position in range(1, 3_001):
        first, last = decisions.merged((position, position), live)
        live = [span for span in live if span[1] < first] + [(first, last)]
        written, most = written + last - first + 1, max(most, len(live))
    assert live == [(1, 1_000), (1_001, 2_000), (2_001, 3_000)]
    assert (most, written <= 4 * 3_000) == (29, True)
