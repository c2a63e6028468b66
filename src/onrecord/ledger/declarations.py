"""The owner's declarations: named values in the ledger, such as an agent's rights on a pack.

They are permanent, so a name or value is made of identifiers and figures, never of free text.
Among declarations with the same name, the last in event order wins, so all replicas agree.
"""

from collections.abc import Collection, Iterable

from onrecord.ledger.effective_events import with_relayed
from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import check_event
from onrecord.model.events import Action, Change, Event, Role
from onrecord.model.keys import Key, replica_of_key_id
from onrecord.model.records import OWNER
from onrecord.store.interface import Reader


def declare(
    transaction: Transaction, topic: str, name: str, value: str, concerns: Iterable[str] = ()
) -> None:
    """Append a declaration that sets `name` to `value` under a topic.

    Args:
        value: The new value. An empty one withdraws the declaration.
        concerns: The ids of the records that the declaration is about.
    """
    transaction.append(
        Change(
            action=Action.DECLARE,
            actor=OWNER,
            topic=topic,
            name=name,
            value=value,
            concerns=tuple(concerns),
        )
    )


def declared(reader: Reader, topic: str, lasting: Collection[str] = ()) -> dict[str, Event]:
    """Return the events of the declarations in force on a topic, by name.

    Args:
        lasting: As for `declarations`.
    """
    latest = {event.change.name: event for event in declarations(reader, [topic], lasting)}
    return {name: event for name, event in latest.items() if event.change.value}


def declarations(
    reader: Reader, topics: Collection[str], lasting: Collection[str] = ()
) -> list[Event]:
    """Return in order all declarations on these topics that count, in force or not.

    Another replica's declarations count only while its key is trusted as one of the owner's
    devices.

    Args:
        lasting: Values that still count after that key is revoked. These are denials, which
            revoking a lost device must not lift.
    """
    stored = reader.events_naming(topics, (Role.TOPIC,))
    events = [event for row in stored if (event := check_event(row, reader.principal))]
    judged = with_relayed(reader, reader.foreign.keys()) if events else {}
    keys = {replica_of_key_id(i): key for i, key in judged.items()}
    return [
        event
        for event in sorted(events, key=lambda event: event.order)
        if event.change.topic in topics and _counts(event, keys.get(event.replica), lasting)
    ]


def _counts(event: Event, key: Key | None, lasting: Collection[str]) -> bool:
    """Return whether a declaration takes effect, given its replica's key if one is listed."""
    return key is None or (key.own_device and (not key.revoked or event.change.value in lasting))
