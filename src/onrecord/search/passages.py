"""Cuts a long text into the passages that get a vector each.

One vector blurs a text about several things, and the model reads only its first 256 tokens.
"""

from onrecord.language.sentences import split_sentences

LONGEST_UNCUT = 200

_FEW_SENTENCES = 600  # up to this length a passage is a sentence, and beyond it a few
_SHORTEST_SENTENCE, _SHORTEST_GROUP = 40, 160
_LONGEST_PIECE = 500


def passages_of(text: str, most: int) -> list[str]:
    """Return up to `most` passages that cover a text, or none if it is short or all of a piece."""
    if len(text) <= LONGEST_UNCUT:
        return []
    shortest = _SHORTEST_SENTENCE if len(text) < _FEW_SENTENCES else _SHORTEST_GROUP
    shortest = max(shortest, len(text) // most + 1)
    passages: list[str] = []
    for sentence in split_sentences(text):
        for start in range(0, len(sentence), _LONGEST_PIECE):
            piece = sentence[start : start + _LONGEST_PIECE]
            if passages and (
                len(passages[-1]) < shortest
                or (len(piece) < _SHORTEST_SENTENCE // 2 and len(passages[-1]) < _LONGEST_PIECE)
                or len(passages) == most
            ):
                passages[-1] += f" {piece}"
            else:
                passages.append(piece)
    return passages if len(passages) > 1 else []
