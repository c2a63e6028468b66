"""Every parser's fuzz target, for `test_parsers.py` and `scripts/fuzz` alike."""

from fuzzing import exchanged, hosted, kept, sealed, served

TARGETS = exchanged.TARGETS | kept.TARGETS | hosted.TARGETS | sealed.TARGETS | served.TARGETS
