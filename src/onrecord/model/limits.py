"""Size limits. `docs/reference/limits.md` states them for users."""

TEXT_BYTES = 65_536
LABEL_BYTES = 2_048  # a subject, origin, thread or provenance value
NAME_CHARACTERS = 128  # a principal or agent
PACK_CHARACTERS = 64
PARENTS = 256
CITATIONS = 16
MARKS_AT_ONCE = 50  # the most new destinations in one text that are marked individually
CITED_FILE_BYTES = 4 << 20

HITS = 200
HIT_OFFSET = 1_000
PACK_RECORDS = 5_000  # the most records that one load reads
QUERY_CHARACTERS = 4_096
QUERY_TERMS = 64
REPLY_BYTES = 8_000
PAGE_ROWS = 10_000

SHORT_ID = 10
# The most records without file terms in the index that can still be found by their files.
EARLY_RECORDS = 1_000
SHORTEST_ID = 6
