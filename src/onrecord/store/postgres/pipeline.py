"""Runs several prepared statements in one round trip, with libpq's pipeline mode.

psycopg's cursors and its own pipeline cost more in Python than most of our statements cost the
server, so only its connection and its conversion of values are used here.
"""

import selectors
from collections.abc import Callable, Iterator, Sequence
from hashlib import blake2s
from typing import Any, NamedTuple

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ConnStatus, DiagnosticField, ExecStatus, Format
from psycopg.pq.abc import PGresult

Row = tuple[Any, ...]
Receiver = Callable[[list[Row]], None]

# Neither takes a file of its own, and only `poll` can wait for a descriptor above 1,023.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)
_SUCCESSES = (ExecStatus.TUPLES_OK, ExecStatus.COMMAND_OK)

_Signature = tuple[str, tuple[int, ...] | None]  # a statement's text, and its values' types


class _Statement(NamedTuple):
    signature: _Signature
    values: Sequence[Buffer | None]
    formats: Sequence[Format] | None
    then: Receiver | None


class StatementError(psycopg.Error):
    """The server's refusal of a statement. It has the SQLSTATE and none of the message."""

    def __init__(self, result: PGresult) -> None:
        super().__init__()
        self.sqlstate = (result.error_field(DiagnosticField.SQLSTATE) or b"").decode()


class Pipeline:
    """The statements that wait to be sent on one connection, and those that it has prepared.

    Attributes:
        waiting: What the next `run` will send.
        outcome: The server's tag for the last statement that succeeded, such as `COMMIT`.
    """

    def __init__(self, driver: psycopg.Connection[Row]) -> None:
        self._libpq = driver.pgconn
        self._converter = Transformer(driver)
        self._selector = _Selector()
        self._socket = self._selector.register(self._libpq.socket, selectors.EVENT_READ).fd
        self._names: dict[_Signature, bytes] = {}
        self.waiting: list[_Statement] = []
        self.outcome: bytes | None = None

    @property
    def prepared(self) -> int:
        """The number of statements that the server holds."""
        return len(self._names)

    def add(self, sql: str, values: Sequence[object], then: Receiver | None) -> None:
        """Add a statement with the values of its `$1`, `$2` and so on. `then` gets its rows."""
        converter = self._converter
        encoded = converter.dump_sequence(values, [PyFormat.AUTO] * len(values))
        self.waiting.append(_Statement((sql, converter.types), encoded, converter.formats, then))

    def run(self) -> None:
        """Run the waiting statements in order, until one fails.

        Outside a transaction they make up one of their own.

        Raises:
            StatementError: If the server refuses one. After any other exception, the connection
                must be closed.
        """
        statements, self.waiting = self.waiting, []
        self._libpq.enter_pipeline_mode()
        steps = list(self._send(statements))
        self._libpq.pipeline_sync()
        self._flush()
        *results, _ = self._receive()
        self._libpq.exit_pipeline_mode()
        for step, result in zip(steps, results, strict=False):
            if result.status not in _SUCCESSES:
                raise StatementError(result)
            if not isinstance(step, _Statement):
                self._names[step] = _name_of(step)
            elif step.then:
                step.then(self._rows(result))
        self.outcome = results[-1].command_status

    def _send(self, statements: list[_Statement]) -> Iterator[_Statement | _Signature]:
        """Queue the statements, and yield what each of the server's results will be about."""
        new = set()
        for statement in statements:
            signature, values, formats, _ = statement
            name = self._names.get(signature) or _name_of(signature)
            if signature not in self._names and name not in new:
                self._libpq.send_prepare(name, signature[0].encode(), signature[1])
                new.add(name)
                yield signature
            self._libpq.send_query_prepared(name, values, formats, Format.BINARY)
            yield statement

    def _flush(self) -> None:
        """Send all that is queued. Replies are read meanwhile, or the server might stop reading."""
        while self._libpq.flush():
            self._selector.modify(self._socket, selectors.EVENT_READ | selectors.EVENT_WRITE)
            self._selector.select()
            self._selector.modify(self._socket, selectors.EVENT_READ)
            self._libpq.consume_input()

    def _receive(self) -> Iterator[PGresult]:
        """Yield each result, up to and including the one that ends the round trip."""
        libpq = self._libpq
        while True:
            while libpq.is_busy():
                self._selector.select()
                libpq.consume_input()
            if result := libpq.get_result():
                yield result
                if result.status == ExecStatus.PIPELINE_SYNC:
                    return
            elif libpq.status != ConnStatus.OK:
                raise psycopg.OperationalError

    def _rows(self, result: PGresult) -> list[Row]:
        if not (count := result.ntuples):
            return []
        self._converter.set_pgresult(result)
        try:
            return self._converter.load_rows(0, count, tuple)
        finally:
            self._converter.set_pgresult(None)


def _name_of(signature: _Signature) -> bytes:
    """Return a statement's name, which no other has even on a connection that a pooler shares."""
    return blake2s(repr(signature).encode(), digest_size=12).hexdigest().encode()
