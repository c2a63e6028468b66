"""The PostgreSQL queries that find search candidates and the data to rank them by.

Words are keyed codes in a GIN index, and vectors are `halfvec`s that are scanned exactly. There is
no HNSW index: it would be shared between principals, and `forget` would have to rebuild it.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from onrecord.model.limits import EARLY_RECORDS
from onrecord.model.queries import Candidate, Outline, Selection
from onrecord.store import ledger_rows
from onrecord.store.codes import Codebook
from onrecord.store.postgres.scope import Scope
from onrecord.store.postgres.selections import by_date, lookup, selected
from onrecord.store.selections import is_tallied

if TYPE_CHECKING:
    from numpy import int64
    from numpy.typing import NDArray

_CANDIDATE = "r.id, t.text, t.subject, c.pack, c.at, c.record, c.status, c.trust"
_WITH_TEXT = f"""CROSS JOIN {lookup("records", "n = c.record")} r
    LEFT JOIN {lookup("contents_#", "record = c.record")} t ON true"""
# The schema's policy `sought` narrows it to the rows that match, by the GIN index.
_MATCHES = "terms_# WHERE principal = $1"
# BM25 as SQLite's FTS5 computes it, but over this principal's records alone.
_BM25 = f"""
    matches AS MATERIALIZED (SELECT record, string_to_array(codes, ' ') words FROM {_MATCHES}),
    counts AS (
        SELECT record, cardinality(array_positions(words, code)) times,
            cardinality(words) / avg(cardinality(words)) OVER ()::float8 length,
            count(*) OVER (PARTITION BY code)::float8 holders
        FROM matches, unnest($2::text[]) code WHERE code = ANY (words)),
    scores AS (
        SELECT record, sum(
            greatest(ln((greatest(total - holders, 0) + 0.5) / (holders + 0.5)), 1e-6)
            * times * 2.2 / (times + 1.2 * (0.25 + 0.75 * length))) score
        FROM counts, (SELECT sum(records)::float8 total FROM tally WHERE principal = $1) everything
        GROUP BY record ORDER BY score DESC, record DESC)"""
_VECTORS = "vectors_# WHERE principal = $1 AND model = $2"
_SECONDS = "floor(extract(epoch FROM {}::timestamptz))::bigint"
_HALFVEC_HEADER = 4


class PostgresSearcher:
    """The search methods of `PostgresReader`. `Reader` and `NearestReader` document them."""

    def __init__(self, scope: Scope, codes: Codebook) -> None:
        self._scope = scope
        self._codes = codes
        self.principal = scope.principal

    def search(self, terms: Sequence[str], selection: Selection, limit: int) -> list[Candidate]:
        if not terms:
            return []
        codes = self.codes(list(dict.fromkeys(terms)))
        conditions, values = selected(selection, self._codes, first=4)
        found = self._matching(
            codes,
            f"""WITH {_BM25} SELECT score, {_CANDIDATE} FROM (
                    SELECT score, c.* FROM scores s, {lookup("catalog", "record = s.record")} c
                    WHERE {conditions} ORDER BY score DESC, s.record DESC LIMIT $3) c
                {_WITH_TEXT} ORDER BY score DESC, c.record DESC""",
            *(codes, limit, *values),
        )
        return list(map(ledger_rows.candidate, found))

    def about_files(
        self, terms: Sequence[str], attached: Sequence[str], selection: Selection, limit: int
    ) -> list[str]:
        conditions, values = selected(selection, self._codes, first=4)
        found = self._matching(
            self.codes(terms),
            f"""WITH early AS MATERIALIZED (
                    SELECT record FROM catalog WHERE principal = $1 AND status = 'active'
                    AND about_files ORDER BY at, record LIMIT {EARLY_RECORDS}),
                found AS MATERIALIZED (
                    SELECT record FROM {_MATCHES} UNION
                    SELECT e.record FROM early e, {lookup("contents_#", "record = e.record")} t
                    WHERE EXISTS (
                        SELECT FROM unnest($2::text[]) part WHERE strpos(attachments, part) > 0)
                    ORDER BY record DESC)
                SELECT r.id FROM (
                    SELECT c.record FROM found f, {lookup("catalog", "record = f.record")} c
                    WHERE {conditions} ORDER BY f.record DESC LIMIT $3) page,
                {lookup("records", "n = page.record")} r ORDER BY page.record DESC""",
            *(list(attached), limit, *values),
        )
        return [record_id for (record_id,) in found]

    def frequencies(self, terms: Sequence[str], cap: int) -> dict[str, int]:
        sql = f"SELECT count(*) FROM (SELECT FROM {_MATCHES} LIMIT $2) capped"
        return {term: self._matching(self.codes([term]), sql, cap)[0][0] for term in terms}

    def count(self, selection: Selection) -> int:
        conditions, values = selected(selection, self._codes)
        if is_tallied(selection):
            sql = f"SELECT sum(records) FROM tally c WHERE {conditions}"
        else:
            sql = f"SELECT count(*) FROM catalog c WHERE {conditions} AND {by_date(selection)}"
        return int(self._scope.value(sql, *values) or 0)

    def candidates(self, serials: Collection[int], selection: Selection) -> list[Candidate]:
        conditions, values = selected(selection, self._codes, first=3)
        found = self._scope.rows(
            f"""SELECT 0, {_CANDIDATE} FROM unnest($2::bigint[]) wanted
                CROSS JOIN {lookup("catalog", "record = wanted")} c {_WITH_TEXT}
                WHERE {conditions}""",
            *(number_array(serials), *values),
        )
        return list(map(ledger_rows.candidate, found))

    def tick(self) -> int:
        return self._scope.value("SELECT tick FROM ticks WHERE principal = $1") or 0

    def last_change(self) -> tuple[int, str, int] | None:
        found = self._scope.rows(
            f"""SELECT record, id, tick FROM (
                    SELECT record, tick FROM catalog WHERE principal = $1 AND tick > 0
                    ORDER BY tick DESC LIMIT 1) c, {lookup("records", "n = c.record")} r"""
        )
        return found[0] if found else None

    def has_change(self, serial: int, record_id: str, tick: int) -> bool:
        sql = f"""SELECT tick >= $4 FROM {lookup("catalog", "record = $2")} c,
            {lookup("records", "n = $2")} r WHERE id = $3"""
        return bool(self._scope.value(sql, serial, record_id, tick))

    def outlines(self, after: int) -> Iterable[Outline]:
        found = self._scope.rows(
            f"""SELECT record, concat_ws(' ', status, trust, pack), {_SECONDS.format("at")},
                    {_SECONDS.format("replaced_at")}, thread, lead, traits
                FROM catalog WHERE principal = $1 AND tick > $2""",
            after,
        )
        return map(Outline._make, found)

    def codes(self, terms: Sequence[str]) -> list[str]:
        return self._codes.terms(terms)

    def postings(self, *terms: str) -> "NDArray[int64]":
        self._scope.seek(self.codes(terms))
        return self._serials(_MATCHES)

    def serials(self, first: int, limit: int) -> list[int]:
        sql = "SELECT record FROM catalog WHERE principal = $1 AND record >= $2 ORDER BY 1 LIMIT $3"
        return [serial for (serial,) in self._scope.rows(sql, first, limit)]

    @property
    def blocks(self) -> None:
        return None

    def texts(self, serials: Collection[int]) -> list[tuple[int, str]]:
        return self._scope.rows(
            f"""SELECT record, concat_ws(': ', subject, text)
                FROM unnest($2::bigint[]) wanted, {lookup("contents_#", "record = wanted")} t""",
            number_array(serials),
        )

    def vectors(self, model: str, after: int, limit: int) -> list[tuple[int, int, bytes]]:
        found = self._scope.rows(
            """SELECT n, record, halfvec_send(vector) FROM vectors_#
               WHERE principal = $1 AND model = $2 AND n > $3 ORDER BY n LIMIT $4""",
            *(model, after, limit),
        )
        return [(n, serial, signed_bytes(sent)) for n, serial, sent in found]

    def single_vectors(self, model: str, dimensions: int) -> list[int]:
        single = f"{_VECTORS} AND vector_dims(vector) = $3::int"
        return list(map(int, self._serials(single, model, dimensions)))

    def vector_count(self, model: str) -> int:
        return int(self._scope.value(f"SELECT count(*) FROM {_VECTORS}", model))

    def embedded(self, model: str) -> "NDArray[int64]":
        return self._serials(_VECTORS, model)

    def nearest(
        self, model: str, query: Sequence[float], among: Collection[int], count: int
    ) -> list[tuple[int, float]]:
        # IS TRUE makes the planner hash the serials once, where a join might loop over them.
        return self._scope.rows(
            f"""SELECT record, (
                        SELECT 1 - min(subvector(vector, n, $6::int) <=> (SELECT $3::text::halfvec))
                        FROM generate_series(1, vector_dims(vector) - $6::int + 1, $6::int) n
                    ) cosine FROM {_VECTORS}
                    AND (record IN (SELECT unnest($4::bigint[]))) IS TRUE
                ORDER BY cosine DESC NULLS LAST LIMIT $5""",
            *(model, str(list(query)), number_array(among), count, len(query)),
        )

    def vectors_of(self, model: str, serials: Collection[int]) -> list[tuple[int, bytes]]:
        found = self._scope.rows(
            f"""SELECT record, halfvec_send(vector) FROM unnest($3::bigint[]) wanted,
                {lookup("vectors_#", "record = wanted")} v WHERE model = $2""",
            *(model, number_array(serials)),
        )
        return [(serial, signed_bytes(sent)) for serial, sent in found]

    def _serials(self, source: str, *values: object) -> "NDArray[int64]":
        """Return the sorted `record` column of a table expression."""
        # Hooks never ask for these, and have no time to import numpy.
        import numpy as np

        packed = self._scope.value(
            f"SELECT string_agg(int8send(record), '') FROM {source}", *values
        )
        return np.sort(np.frombuffer(packed or b"", ">i8").astype(np.int64))

    def _matching(self, codes: Sequence[str], sql: str, *values: object) -> list[Any]:
        """Run a query with `terms_#` narrowed to the rows that have any of the codes."""
        self._scope.seek(codes)
        return self._scope.rows(sql, *values)


def number_array(numbers: Iterable[int]) -> str:
    """Return the numbers as a PostgreSQL array literal."""
    return f"{{{','.join(map(str, numbers))}}}"


def halfvec(vector: bytes) -> str:
    """Return a vector of signed bytes as a `halfvec` literal, which holds each exactly."""
    return f"[{','.join(map(str, memoryview(vector).cast('b')))}]"


def signed_bytes(sent: bytes) -> bytes:
    """Convert the output of `halfvec_send` to a vector of signed bytes."""
    import numpy as np

    return np.frombuffer(sent, ">f2", offset=_HALFVEC_HEADER).astype(np.int8).tobytes()
