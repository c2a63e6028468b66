"""Gives each end user a principal of their own, under a name that says nothing about them.

A principal's name stays in the ledger for ever, and even a hash would confirm a guess at an email
address. So the name is random, and only an erasable record in the application's *directory* ties it
to the user. The directory is the principal `app:NAMESPACE`. It also lists the accounts in which
each agent and run has memories, so that no call has to look through every account.
"""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any
from uuid import UUID

from onrecord.ledger.transaction import Transaction
from onrecord.ledger.verified_records import load, load_selected
from onrecord.memory.arguments import ID_FIELDS
from onrecord.memory.filters import Ids
from onrecord.model import inputs
from onrecord.model.digests import digest_of
from onrecord.model.notes import Note
from onrecord.model.queries import Selection
from onrecord.model.records import OWNER, Content, agent_actor
from onrecord.model.results import Record
from onrecord.model.sessions import Author
from onrecord.model.value import Value
from onrecord.model.vocabulary import Basis, Kind, Source, Status, Trust
from onrecord.policy.credentials.redaction import redact
from onrecord.policy.write_screen import Screened
from onrecord.store.interface import BATCH_RECORDS, Reader
from onrecord.vault.context import Context
from onrecord.vault.erasure import record_erasure
from onrecord.vault.writes.gate import Gate
from onrecord.vault.writes.names import refuse_credential

_DIGITS = 16  # of the account's id and of the record's, in a memory's id
_ATTACHMENT = "account"
_ACCOUNTS = Selection(statuses=(Status.ACTIVE,), kind=Kind.POINTER)
_LINKS = _ACCOUNTS.replace(kind=Kind.FACT)
_LETTERS = str.maketrans("0123456789", "ghijklmnop")


class Account(Value):
    """The memories of one user or, of those without a user, one agent's or one run's."""

    id: str  # of its record in the directory
    user_id: str | None
    salt: str

    @property
    def principal(self) -> str:
        """The principal that holds the memories."""
        return f"u-{self.id[:_DIGITS]}"

    def author(self, conversation: str = "") -> Author:
        """Return the author of reads and writes. Its session's name gives no id away."""
        session = digest_of(self.salt, conversation)
        return Author(principal=self.principal, actor=agent_actor("memory"), session=session)

    def memory_id(self, record_id: str) -> str:
        """Return the id of the memory whose first version is this record, in a UUID's form."""
        return str(UUID(self.id[:_DIGITS] + record_id[:_DIGITS]))


class Directory:
    """The accounts of one application. Nothing is cached, so that all processes agree."""

    def __init__(self, context: Context, namespace: str) -> None:
        self._context = context
        self._principal = f"app:{namespace}"

    def open(self, ids: Mapping[str, str]) -> Account:
        """Return the account for new memories with these ids, creating it if need be."""
        with self._context.store.reading(self._principal) as reader:
            account, missing = _missing(reader, ids)
        if account and not missing:
            return account
        for field, value in ids.items():
            # Many an id is a random string or a long number, and an id can be erased.
            if set(redact(value).kinds) - {"secret", "card"}:
                refuse_credential(value, field)
        with self._context.transaction(self._principal) as transaction:
            account, missing = _missing(transaction.store, ids)
            if account is None:
                fields: dict[str, Any] = {
                    "user_id": ids.get("user_id"),
                    "salt": os.urandom(16).hex(),
                }
                content = Content.bare(missing.pop(0))
                content = content.replace(attachments={_ATTACHMENT: json.dumps(fields)})
                account = Account(id=_add(transaction, content, Kind.POINTER), **fields)
            for code in missing:
                content = Content.bare(code).replace(subject=_link_name(code, account))
                _add(transaction, content, Kind.FACT, account.id)
        return account

    def holding(self, ids: Ids) -> Iterator[Account]:
        """Yield the accounts that may have memories with any of these ids."""
        seen: set[str] = set()
        for field, value in sorted(ids):
            with self._context.store.reading(self._principal) as reader:
                own = _ACCOUNTS.replace(wording=code_of(field, value))
                found = [*map(_account, load_selected(reader, own))]
                others = _LINKS.replace(wording=_link_code(field, value))
                links = [] if field == "user_id" else reader.find(others)
            for link in links:
                with self._context.store.reading(self._principal) as reader:
                    parents = [i for r in load(reader, [link]).values() for i in r.derived_from]
                    found += map(_account, load(reader, parents).values())
            yield from (account for account in found if account.id not in seen)
            seen.update(account.id for account in found)

    def locate(self, memory_id: object) -> tuple[Account, str] | None:
        """Return a memory's account and the start of its first record's id, or None."""
        given = str(memory_id) if isinstance(memory_id, UUID) else memory_id
        try:
            digits = UUID(inputs.string(given, "memory_id")).hex
        except ValueError:
            return None
        with self._context.store.reading(self._principal) as reader:
            found = load(reader, reader.ids_starting(digits[:_DIGITS], 1, forgotten=False))
        accounts = (_account(r) for r in found.values() if _ATTACHMENT in r._attachments)
        return next(((account, digits[_DIGITS:]) for account in accounts), None)

    def has(self, account: Account) -> bool:
        """Return whether an account still exists."""
        with self._context.store.reading(self._principal) as reader:
            return bool(reader.ids_starting(account.id, 1, forgotten=False))

    def some(self) -> list[Account]:
        """Return one batch of accounts, or an empty list if there are none."""
        with self._context.store.reading(self._principal) as reader:
            return [*map(_account, load_selected(reader, _ACCOUNTS, BATCH_RECORDS))]

    def remove(self, account: Account) -> None:
        """Erase an account's entries, after which nothing leads from an id to its principal."""
        with self._context.transaction(self._principal) as transaction:
            links = record_erasure.descendants(transaction.store, [account.id])
            rows = transaction.store.records([account.id, *links])
            record_erasure.erase(transaction, [i for i, row in rows.items() if row.content])

    def unlink(self, account: Account, field: str, value: str) -> None:
        """Erase the entry which says that an agent or a run has memories in an account."""
        link = _LINKS.replace(subject=_link_name(_link_code(field, value), account))
        with self._context.transaction(self._principal) as transaction:
            record_erasure.erase(transaction, transaction.store.find(link))


def code_of(*parts: str) -> str:
    """Return a digest in letters, which no screen takes for a number or a credential."""
    return digest_of(*parts).translate(_LETTERS)


def _missing(reader: Reader, ids: Mapping[str, str]) -> tuple[Account | None, list[str]]:
    """Return the account of the first id, if it exists, and the codes that have no entry yet."""
    first, *rest = ((field, ids[field]) for field in ID_FIELDS if field in ids)
    own, others = code_of(*first), [_link_code(*each) for each in rest]
    if not (found := load_selected(reader, _ACCOUNTS.replace(wording=own))):
        return None, [own, *others]
    account = _account(found[-1])
    links = {code: _LINKS.replace(subject=_link_name(code, account)) for code in others}
    return account, [code for code, link in links.items() if not reader.find(link, 1)]


def _link_code(field: str, value: str) -> str:
    """Return a link's text. It differs from an account's, or the gate would see a repeat."""
    return code_of("link", field, value)


def _link_name(code: str, account: Account) -> str:
    return code_of(code, account.id)


def _account(record: Record) -> Account:
    return Account(id=record.id, **json.loads(record._attachments[_ATTACHMENT]))


def _add(transaction: Transaction, content: Content, kind: Kind, *parents: str) -> str:
    """Store an entry, and return its id. Its text is a code, so there is nothing to screen."""
    note = Note(content=content, source=Source.USER, kind=kind, derived_from=parents)
    gate = Gate(transaction, Author(principal=transaction.store.principal, actor=OWNER))
    return str(gate.admit(Screened(note=note, trust=Trust.TOLD, basis=Basis.OWNER)).id)
