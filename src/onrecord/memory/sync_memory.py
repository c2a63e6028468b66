"""`Memory`, an application's handle on the memories of its end users."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from types import EllipsisType
from typing import Any, Self

from onrecord.memory import arguments, reads, removal, writes
from onrecord.memory.accounts import Account, Directory
from onrecord.memory.arguments import request_errors
from onrecord.memory.dialogue import Dialogue, report_unvouched
from onrecord.memory.extraction import Extractor, Llm
from onrecord.memory.filters import Filter, read_filter
from onrecord.memory.messages import ChatMessage, read_messages
from onrecord.memory.reads import Item
from onrecord.memory.tag_index import TagIndex
from onrecord.memory.tags import Tags
from onrecord.model import inputs, limits
from onrecord.model.errors import InputError, StoreError
from onrecord.model.inputs import Moment
from onrecord.model.queries import Selection
from onrecord.model.results import Record
from onrecord.model.vocabulary import Purpose, Status, Trust
from onrecord.vault.handles import context_of
from onrecord.vault.reads.recall_query import read_request
from onrecord.vault.vault import Folder, Vault

_EXPIRY_SECONDS = 600
_LOOK_AHEAD = 5  # questions move down after ranking, and others take their places
_MOST = 1 << 40


class Memory:
    """The memories of one application's users, each kept apart from all others.

    Threads may share one, and several processes may open the same location. Any method raises
    `RequestError` for a bad argument, and `StoreError` if the vault cannot be read or written.

    Args:
        location: As for `Vault.open`, or an open `Vault`, which `close` then leaves open.
        namespace: The application's name. Two namespaces in one vault share nothing.
        watched: Promises that `add` gets every message and all outside content that the assistant
            reads. Only then can the assistant's own messages be `observed`.
        llm: A `ChatEndpoint`, or a function from chat messages to a reply's text or a list of
            facts. With one, `add` also stores the facts that it extracts.
        llm_timeout: How many seconds `add` waits for the model.

    Example:
        with Memory("~/my-vault") as memory:
            memory.add("I live in Lisbon.", user_id="ana")
            found = memory.search("Where do I live?", filters={"user_id": "ana"})
            print(found["results"][0]["memory"])
    """

    @request_errors()
    def __init__(
        self,
        location: Folder | Vault | None = None,
        *,
        namespace: str = "default",
        watched: bool = False,
        llm: Llm | None = None,
        llm_timeout: float = 30,
    ) -> None:
        if not (llm is None or callable(llm)):
            raise InputError("invalid_type", "Give llm as a ChatEndpoint or a function.")
        if not isinstance(llm_timeout, int | float) or not 0 < llm_timeout <= 86_400:
            raise InputError("invalid_number", "Give llm_timeout in seconds, up to a day.")
        namespace = arguments.read_namespace(namespace)
        self._watched = inputs.flag(watched, "watched")
        self._extractor = None if llm is None else Extractor(llm, llm_timeout)
        vault = location if isinstance(location, Vault) else Vault.open(location)
        self._own_vault = None if vault is location else vault
        self._context = context_of(vault)
        self._directory = Directory(self._context, namespace)
        self._index = TagIndex(self._context.store)
        self._expired_at = -math.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the vault, unless it was open already when it was given."""
        if self._own_vault:
            self._own_vault.close()

    @request_errors()
    def add(
        self,
        messages: str | Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        timestamp: Moment | float | None = None,
        expiration_date: date | str | None = None,
        infer: bool = True,
        prompt: str | None = None,
    ) -> dict[str, Any]:
        """Store messages, each with the trust that its role gives it.

        Args:
            messages: The user's text, or chat messages with a `role` and a `content`.
            user_id: The end user. At least one of the three ids is needed.
            agent_id: The agent that they talk to.
            run_id: The conversation.
            metadata: JSON data to filter by. Credentials are removed from it.
            timestamp: When the messages were written, by default now.
            expiration_date: The last day, in UTC, on which they are listed and found.
            infer: Store each of the user's statements apart, and ask `llm` for facts. Without it,
                each message is one memory.
            prompt: An instruction for `llm` in place of the usual one.

        Returns:
            The memories under `results`. If there are any, `held` lists what the write gate held
                or refused, and `extraction_error` says why the model gave no facts.
        """
        ids, said = arguments.read_ids(user_id, agent_id, run_id), read_messages(messages)
        at, infer = arguments.read_time(timestamp), inputs.flag(infer, "infer")
        prompt = None if prompt is None else inputs.text(prompt, "prompt")
        tags = Tags(
            agent_id=ids.get("agent_id"),
            run_id=ids.get("run_id"),
            metadata=arguments.read_metadata(metadata),
            expiration_date=arguments.read_day(expiration_date),
            created_at=at.isoformat() if at else None,
        )
        self._expire()
        context, account = self._context, self._directory.open(ids)
        dialogue = Dialogue(context, account, tags.run_id, watched=self._watched)
        stored = writes.add_messages(context, dialogue, said, tags, at, split=infer)
        self._finish_write(account)
        reply: dict[str, Any] = {}
        if infer and self._extractor:
            new = [each for each in stored if each.outcome.status is Status.ACTIVE]
            try:
                for facts, sources in self._extractor.facts(new, prompt):
                    stored += writes.add_facts(context, dialogue.author, facts, sources, tags, at)
                    self._finish_write(account)
            except StoreError as error:
                reply["extraction_error"] = error.message
        if held := [each.as_result(account) for each in stored if not each.is_in_use]:
            reply["held"] = held
        return {"results": [each.as_result(account) for each in stored if each.is_in_use], **reply}

    @request_errors()
    def search(
        self,
        query: str,
        *,
        filters: Mapping[str, Any] | None = None,
        top_k: int = 20,
        threshold: float | None = 0.1,
        rerank: bool = False,
        show_expired: bool = False,
        purpose: str = Purpose.ANSWER,
    ) -> dict[str, Any]:
        """Return, under `results`, the memories that best match a query.

        Args:
            query: What to look for, in natural language.
            filters: Which memories to rank. It must name a user, an agent or a run.
            top_k: The most memories to return. One user gives at most 200.
            threshold: The lowest score to return, from 0 to 1.
            rerank: Reorder the best matches with the reranker model.
            show_expired: Include memories whose expiration date has passed.
            purpose: `answer`, or `act` if something is about to be sent or cannot be undone. `act`
                withholds memories that are unvouched or stale.
        """
        wanted, count = read_filter(filters), inputs.number(top_k, "top_k", 0, _MOST)
        least, expired = (
            arguments.read_threshold(threshold),
            inputs.flag(show_expired, "show_expired"),
        )
        if not inputs.string(query, "query").strip():
            raise InputError("blank_text", "The query is blank. Give some words.")
        k = min(count + _LOOK_AHEAD, limits.HITS)
        request = read_request(query, purpose, k, Selection(), None, 0, rerank)
        found: list[Item] = []
        for account in self._accounts(wanted):
            items = reads.search(
                self._context, self._index, account, request, wanted, expired=expired
            )
            items = [item for item in items if item["score"] >= least][:count]
            self._report_shown(account, items)
            found = sorted(found + items, key=lambda i: -i["score"])[:count] if found else items
        return {"results": found}

    @request_errors()
    def get_all(
        self,
        *,
        filters: Mapping[str, Any] | None = None,
        top_k: int = 20,
        show_expired: bool = False,
        purpose: str = Purpose.ANSWER,
    ) -> dict[str, Any]:
        """Return, under `results`, the newest memories that match a filter.

        Args:
            filters: Which memories to list. It must name a user, an agent or a run.
            top_k: The most memories to return.
            show_expired: Include memories whose expiration date has passed.
            purpose: `answer` or `act`, as for `search`.
        """
        wanted, count = read_filter(filters), inputs.number(top_k, "top_k", 0, _MOST)
        use, expired = (
            inputs.choice(purpose, Purpose, "purpose"),
            inputs.flag(show_expired, "show_expired"),
        )
        found: list[Item] = []
        for account in self._accounts(wanted):
            items = reads.newest(
                self._context, self._index, account, wanted, use, count, expired=expired
            )
            self._report_shown(account, items)
            merged = sorted(found + items, key=lambda item: item["updated_at"], reverse=True)
            found = merged[:count] if found else items
        return {"results": found}

    @request_errors()
    def get(self, memory_id: str, *, user_id: str | None = None) -> dict[str, Any] | None:
        """Return one memory, or None if there is none with that id.

        Args:
            memory_id: The memory's id.
            user_id: If given, anyone else's memory counts as unknown. Give it whenever a user or
                a model chose the id.
        """
        account, versions = self._versions(memory_id, user_id)
        if not account or not (item := reads.one(self._context, account, versions[-1])):
            return None
        self._report_shown(account, [item])
        return item | {"score": None}

    @request_errors()
    def history(self, memory_id: str, *, user_id: str | None = None) -> list[dict[str, Any]]:
        """Return a memory's versions, oldest first. An unknown or deleted memory has none.

        Args:
            memory_id: The memory's id.
            user_id: As for `get`.
        """
        account, versions = self._versions(memory_id, user_id)
        if not account:
            return []
        entries = reads.history(self._context, account, versions)
        self._report_shown(account, entries)
        return entries

    @request_errors()
    def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expiration_date: date | str | EllipsisType | None = ...,
        data: str | None = None,
        *,
        role: str | None = None,
        user_id: str | None = None,
    ) -> dict[str, Any]:
        """Change a memory, which keeps its id. Facts extracted from a replaced text are erased.

        Args:
            memory_id: The memory's id.
            text: The new text.
            metadata: Keys to add or change.
            expiration_date: The new expiration date, or None for none.
            data: Mem0's older name for `text`.
            role: Who wrote the new text, which is then judged as in `add`. By default the memory
                keeps its trust, so always give this for a text that a model chose.
            user_id: As for `get`.

        Raises:
            RequestError: There is no such memory (`not_found`), or the write gate held or refused
                the new version (`held`).
        """
        text = data if text is None else text
        if text is None and metadata is None and expiration_date is ...:
            raise InputError(
                "blank_text", "Give at least one of text, metadata and expiration_date."
            )
        new: ChatMessage | str | None = None if text is None else inputs.text(text)
        if role is not None and text is not None:
            if not (said := read_messages({"role": role, "content": text})):
                raise InputError("invalid_name", "Give the role as user, assistant or tool.")
            new = said[0].replace(text=inputs.text(said[0].text))
        account, versions = self._require(memory_id, user_id)
        first, old = versions[0], versions[-1]
        tags = Tags.of(old._attachments)
        tags = tags.replace(
            first=first.id,
            created_at=tags.created_at or first.at.isoformat(),
            metadata=arguments.read_metadata(
                {**(tags.metadata or {}), **arguments.read_metadata(metadata)}
            ),
        )
        if expiration_date is not ...:
            tags = tags.replace(expiration_date=arguments.read_day(expiration_date))
        # Nothing says in which conversation the new text was written.
        dialogue = Dialogue(self._context, account, tags.run_id, watched=False)
        writes.add_version(self._context, dialogue, old, new, tags)
        if text not in (None, old.text):
            removal.erase_derived(self._context, account, [record.id for record in versions])
        self._finish_write(account)
        return {"message": "Memory updated successfully!"}

    @request_errors()
    def delete(self, memory_id: str, *, user_id: str | None = None) -> dict[str, Any]:
        """Erase a memory, with its history and the facts that were extracted from it.

        Args:
            memory_id: The memory's id.
            user_id: As for `get`.

        Returns:
            A `message`. It has `pending` while a database log still holds the text, and `copies`
                if backups or other files do.

        Raises:
            RequestError: There is no such memory (`not_found`).
        """
        account, versions = self._require(memory_id, user_id)
        files = removal.erase_records(self._context, account, [record.id for record in versions])
        self._index.drop(account)
        return removal.reply(self._context, "Memory deleted successfully!", files)

    @request_errors()
    def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> dict[str, Any]:
        """Erase every memory that has all of the given ids, held ones too. It replies as `delete`.

        Args:
            user_id: The end user. If it is the only id, the user's id is erased as well.
            agent_id: The agent.
            run_id: The conversation.
        """
        ids, files = arguments.read_ids(user_id, agent_id, run_id), removal.Files()
        exact = read_filter({field: {"eq": value} for field, value in ids.items()})
        for account in self._accounts(exact):
            files |= removal.erase_matching(self._context, self._directory, account, ids)
            self._index.drop(account)
        return removal.reply(self._context, "Memories deleted successfully!", files)

    def reset(self) -> None:
        """Erase every user and memory of this namespace, and nothing else in the vault."""
        while accounts := self._directory.some():
            for account in accounts:
                removal.erase_account(self._context, self._directory, account)
                self._index.drop(account)

    def _accounts(self, wanted: Filter) -> Iterator[Account]:
        self._expire()
        return self._directory.holding(wanted.ids or frozenset())

    def _versions(self, memory_id: object, user_id: object) -> tuple[Account | None, list[Record]]:
        """Return a memory's account and versions, or None and none if it is unknown."""
        user = None if user_id is None else arguments.read_id(user_id, "user_id")
        place = self._directory.locate(memory_id)
        if not place or user not in (None, place[0].user_id):
            return None, []
        versions = reads.versions(self._context, *place)
        return place[0] if versions else None, versions

    def _require(self, memory_id: object, user_id: object) -> tuple[Account, list[Record]]:
        account, versions = self._versions(memory_id, user_id)
        if not account:
            raise InputError("not_found", "A memory with that id was not found. Search for it.")
        return account, versions

    def _finish_write(self, account: Account) -> None:
        """Embed what was written, or erase it if the account was deleted meanwhile."""
        if self._directory.has(account):
            writes.embed_new(self._context, account)
        else:
            removal.erase_account(self._context, self._directory, account)

    def _report_shown(self, account: Account, items: list[Item]) -> None:
        if self._watched and not all(Trust(item["trust"]).vouched for item in items):
            report_unvouched(self._context, account)

    def _expire(self) -> None:
        """Delete old scratch and entries of the read log, now and then: it looks at all users'."""
        if time.monotonic() - self._expired_at > _EXPIRY_SECONDS:
            self._expired_at = time.monotonic()
            self._context.expire_scratch()
