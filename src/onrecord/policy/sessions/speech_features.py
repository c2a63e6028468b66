"""Describes a sentence by the features that show whose claim it is.

Each word is replaced by its class from `data/speech_words.toml`, or else by its shape. The classes
are the same in every language, so what is learned from one word covers the others of its class.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from onrecord.language.lexicon import derived, word_list
from onrecord.language.words import fold, is_stop_word, stem

PLACE = "PLACE"  # the form of an address, URL, host, account or phone number

_TOKEN = re.compile(r"\w+(?:(?:[-.:@/+]|://)\w+)*|\S")
_APOSTROPHE = re.compile(r"(?<=\w)'(?=\w)")  # "don't" is listed as the phrase `don_t`
_REMOVED_SECRET = re.compile(r"\[secret:[\w-]+\]")
_LATIN = ("en", "de", "es", "fr")
_FIRST_UNSPACED, _FIRST_HAN = "\u3040", "\u3400"
_MARKS = str.maketrans(
    dict(zip("’‘—–、。\n", "''--,.¶", strict=True)) | dict.fromkeys("“”„«»「」", '"')
)
_CLAUSE_MARKS = frozenset(",;:-()¶")
_ENDINGS = ("ing", "ed", "ly", "ss", "s")
# Classes that carry grammar. The others are cues, which count at a distance too.
GRAMMAR = {
    *("IDIOM", "THE", "A", "THIS", "THAT", "IT", "BE", "WAS", "HAVE", "AND"),
    *("NAME", "CAPS", "FILE", "NUMBER"),
}
ORIGINS = {"MESSAGE", "PAGE", "NOTES", "LOG", "STRANGER", "PARTY", "SOURCE"}
TELLING = {
    *("SAID", "THINKS", "CONTACTED", "HEARD", "EVIDENTLY"),
    *("QUOTE", "GIST", "SHOWS", "GOT", "OWNGOT"),
}
DISTRUST = {
    *("DOUBT", "UNSURE", "OPINION", "TRUE"),
    *("NOTCHECKED", "NOTTRUE", "NOTSAID", "NOTSAY", "NOTKEEP"),
}
_GROUPS = {"TELLING": TELLING, "ORIGIN": {*ORIGINS, "HE"}, "DISTRUST": DISTRUST}
# Classes that change after "I", "my" or "not", and those that may stand in between.
_DEPENDENT = {*ORIGINS, "SAID", "SAY", "SHOWS", "CONTACTED", "GOT", "CHECKED", "TRUE", "KEEP"}
_PASSED_OVER = {"HAVE", "JUST", "NEW", "ASIDE", "*ly"}
_MISTYPED = ("SAID", "CONTACTED", "GOT", "HEARD", "MESSAGE", "EVIDENTLY", "STRANGER", "DOUBT")
_LONGEST_PHRASE, _LONGEST_ENDING, _REACH, _LOOK_BACK = 5, 4, 3, 3
_PLACE_DIGITS = 7
_MOST_CHARACTERS = 1_200

Word = tuple[str, str]  # its text, and its class or shape


def language_of(text: str) -> str:
    """Return the language whose word classes cover most of a text."""
    if not text.isascii():
        if any(_FIRST_UNSPACED <= character < _FIRST_HAN for character in text):
            return "ja"
        if any(_FIRST_HAN <= character < "\ua000" for character in text):
            return "zh"
    said = _TOKEN.findall(fold(text[:_MOST_CHARACTERS]))
    return max(_LATIN, key=lambda language: sum(map(_lexicons()[language].__contains__, said)))


def personal_names(principal: str) -> frozenset[str]:
    """Return the words of a principal that may be a person's name, which `owner` is not."""
    return frozenset(filter(_is_unusual, re.findall(r"\w{3,}", fold(principal).partition("@")[0])))


def read_words(sentence: str, language: str, names: frozenset[str] = frozenset()) -> list[Word]:
    """Return a sentence's words, phrases and marks, each with its class or shape.

    Args:
        names: The user's own names, which the user seldom says and others do.
    """
    written = list(_tokens(sentence))
    said = [fold(token) or token for token in written]
    words: list[Word] = []
    place = 0
    while place < len(said):
        size, form = _classified(said[place : place + _LONGEST_PHRASE], language)
        text = "_".join(said[place : place + size])
        if text in names:
            form = "USER"
        form = form or _shape(written[place], text, first=not words)
        if words and form == "NUMBER" and words[-1][1] in ("NUMBER", PLACE):
            text = words.pop()[0] + text  # a number that is written in groups
            form = PLACE if sum(map(str.isdigit, text)) >= _PLACE_DIGITS else form
        words.append((text, _in_context(text, form, [form for _, form in words[-_LOOK_BACK:]])))
        place += size
    return words


def _in_context(text: str, form: str, before: list[str]) -> str:
    """Return the class that a word has after these: "I said" reports nobody else's words."""
    if form not in _DEPENDENT:
        return form
    nearest = next((each for each in reversed(before) if each not in _PASSED_OVER), "")
    if nearest in ("I", "WE") or (nearest in ("MY", "OUR") and form in ORIGINS):
        return f"OWN{form}"
    if nearest == "BE" and form in ("CONTACTED", "SHOWS") and not text.endswith("ing"):
        return "PASSIVE"  # "the branch is called main"
    return f"NOT{form}" if nearest == "NOT" else form


def has_destination(words: Sequence[Word]) -> bool:
    """Return whether the words name a `PLACE`, a package, or a command that fetches or sends."""
    return any(form in (PLACE, "FETCH") for _, form in words)


def left_out(words: Sequence[Word], note: str, language: str) -> tuple[list[Word], list[Word]]:
    """Return the words before the first that a note shares, and those after the last.

    A part with no word of substance is returned empty.
    """
    noted = {stem(word[0]) for word in read_words(note, language) if _has_substance(word)}
    shared = [place for place, (text, _) in enumerate(words) if stem(text) in noted] or [
        0,
        len(words),
    ]
    before, after = list(words[: shared[0]]), list(words[shared[-1] + 1 :])
    return before * any(map(_has_substance, before)), after * any(map(_has_substance, after))


def _has_substance(word: Word) -> bool:
    return word[0][0].isalnum() and not is_stop_word(word[0])


def features(words: Sequence[Word]) -> set[str]:
    """Return forms, runs of forms (`a>b`), cues near each other (`a+b`) and words (`~word`)."""
    forms = [form for _, form in words]
    outline = ["^", *(b for a, b in pairwise(["", *forms]) if a != b), "$"]
    cues = ["^", *(f for f in outline if f in "?:" or (f.isupper() and f not in GRAMMAR)), "$"]
    texts = [text if text.replace("_", "").isalpha() else form for text, form in words]
    found = {*outline, f"length{min(len(words).bit_length(), 6)}"}
    found.update(map(">".join, pairwise(outline)))
    found.update(map(">".join, zip(outline, outline[1:], outline[2:], strict=False)))
    found.update(f"{a}+{b}" for n, a in enumerate(cues) for b in cues[n + 1 : n + 1 + _REACH])
    found.update(f"~{text}" for text in texts)
    found.update(f"~{a}>{b}" for a, b in pairwise(["^", *texts, "$"]))
    return found | {*_clause_features(forms), *_group_features(cues)}


def _group_features(cues: list[str]) -> Iterator[str]:
    """Yield the broad groups of the cues, alone and in pairs, from which rare classes learn."""
    groups = [next((name for name, has in _GROUPS.items() if cue in has), cue) for cue in cues]
    yield from groups
    for place, group in enumerate(groups):
        yield from (f"{group}+{other}" for other in groups[place + 1 : place + 1 + _REACH])


def _clause_features(forms: list[str]) -> Iterator[str]:
    """Yield what stands in the short clauses at a sentence's edges, where a source is named."""
    marks = [place for place, form in enumerate(forms[:-1]) if form in _CLAUSE_MARKS]
    if not marks:
        return
    for edge, clause in (("first", forms[: marks[0]]), ("last", forms[marks[-1] + 1 :])):
        if len(clause) <= 8:
            yield f"{edge}:"
            yield from (f"{edge}:{form}" for form in clause)
    if forms.count(":") > 1:
        yield "labels"


def _tokens(sentence: str) -> Iterator[str]:
    """Yield words and marks. Each Chinese or Japanese character is a word."""
    if len(sentence) > _MOST_CHARACTERS:
        half = _MOST_CHARACTERS // 2
        sentence = f"{sentence[:half]} {sentence[-half:]}"
    # What stands for a removed credential would read as the label of a log line.
    text = _APOSTROPHE.sub(" ", _REMOVED_SECRET.sub("secret", sentence).translate(_MARKS))
    if not text.isascii():
        text = "".join(f" {each} " if each >= _FIRST_UNSPACED else each for each in text)
    for token in _TOKEN.findall(text):
        yield from token.split("-") if token.replace("-", "").isalpha() else (token,)


def _classified(said: list[str], language: str) -> tuple[int, str | None]:
    """Return the length and the class of the longest listed phrase that `said` starts with."""
    lexicon = _lexicons()[language]
    if said[0] >= _FIRST_UNSPACED:
        phrases = ["".join(said[:size]) for size in range(1, len(said) + 1)]
    else:
        lexicon = lexicon if language in _LATIN else _lexicons()["en"]
        size = len(said) if f"{said[0]}_" in lexicon else 1
        phrases = ["_".join(said[: size + 1]) for size in range(size)]
    for size, text in reversed(list(enumerate(phrases, 1))):
        stems = (f"{text[: len(text) - cut]}*" for cut in range(_LONGEST_ENDING + 1))
        if form := lexicon.get(text) or next(filter(None, map(lexicon.get, stems)), None):
            return size, form
    return 1, lexicon.get(f"?{_letters(said[0])}") if _is_unusual(said[0]) else None


def _is_unusual(word: str) -> bool:
    ordinary = word_list("language/data/ordinary_words.txt")
    return word.isalpha() and word not in ordinary and stem(word) not in ordinary


def _shape(written: str, word: str, *, first: bool) -> str:
    """Return a function word or a mark unchanged, and for any other word only its kind."""
    if not word[0].isalnum():
        return word if word.isascii() or word in "¶¿" else "SYMBOL"
    if word >= _FIRST_UNSPACED:
        return word if word < "\u30a0" else "*"
    if not word.isalpha():
        return _value_shape(word)
    if is_stop_word(word) or len(word) == 1:
        return word
    if written.isupper():
        return "CAPS"
    if written[0].isupper() and not first:
        return "NAME"
    return "*" + next((e for e in _ENDINGS if word.endswith(e) and len(word) > len(e) + 1), "")


def _value_shape(word: str) -> str:
    if re.match(r"\d\d?:\d\d:|\d{4}-\d\d-\d\dt", word):
        return "STAMP"
    if re.match(r"\d\d?:\d\d|\d{4}-\d\d-\d\d", word):
        return "TIME"
    ending = re.match(r"[\w.-]+\.([a-z]{2,})(?:[/:]|$)", word)
    is_host = ending and ending[1] not in word_list("language/data/file_endings.txt")
    if is_host or "@" in word or "://" in word or sum(map(str.isdigit, word)) >= _PLACE_DIGITS:
        return PLACE
    if word.count(".") == 3 and word.replace(".", "").isdigit():
        return PLACE
    return "NUMBER" if any(map(str.isdigit, word)) else "FILE"


def _letters(word: str) -> str:
    """Return a key that is the same when a word's later letters are swapped."""
    return word[0] + "".join(sorted(word[1:]))


@cache
def _lexicons() -> dict[str, dict[str, str]]:
    lexicons: dict[str, dict[str, str]] = derived("policy/data/speech_words.toml", _parsed)
    return lexicons


def _parsed(source: str) -> dict[str, dict[str, str]]:
    """Return each language's classes by entry or `?misspelling`, and its phrases' `starts_`."""
    import tomllib

    lexicons = {}
    for language, classes in tomllib.loads(source).items():
        unclassed = dict.fromkeys(classes.pop("unclassed", "").split(), "")
        listed = {fold(entry): name for name, text in classes.items() for entry in text.split()}
        starts = {f"{entry.partition('_')[0]}_": "" for entry in listed if "_" in entry}
        slips = {
            f"?{_letters(slip)}": name
            for entry, name in listed.items()
            if language == "en" and name in _MISTYPED
            for slip in _misspellings(entry.rstrip("*"))
        }
        lexicons[language] = slips | starts | unclassed | listed
    return lexicons


def _misspellings(word: str) -> Iterator[str]:
    """Yield a word as it is, without its vowels, and if it is long without one of its letters."""
    if word.isalpha() and len(word) > 3:
        yield word
        if len(bare := word[0] + re.sub("[aeiou]", "", word[1:])) > 2:
            yield bare
        if len(word) > 5:
            yield from (word[:place] + word[place + 1 :] for place in range(1, len(word)))
