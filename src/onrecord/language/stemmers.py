"""Makes Snowball stemmers: compiled ones, or the same in Python where PyStemmer has no build."""

from typing import Any

try:
    from Stemmer import Stemmer

    def new_stemmer(language: str) -> Any:
        """Return an object with `stemWord` and `stemWords`, which threads must not share."""
        return Stemmer(language, 0)

except ImportError:
    from snowballstemmer import stemmer as new_stemmer  # type: ignore[no-redef]

__all__ = ["new_stemmer"]
