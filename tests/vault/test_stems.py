"""Recall by the stems of languages other than English."""

import pytest

from onrecord.search import terms
from support import texts

CASES = [
    ("Все миграции запускаем ночью.", "миграция"),
    ("Новый сервер стоит в подвале.", "новые"),
    ("Οι μεταναστεύσεις τρέχουν τη νύχτα.", "μετανάστευση"),
    ("Die Rechnungen liegen im blauen Ordner.", "Rechnung"),
    ("Wir haben die Bücher im Keller.", "Wo ist das Buch?"),
    ("Las migraciones se ejecutan por la noche.", "migración"),
    ("Nous déployons les journaux le soir.", "journal"),
    ("Le fatture sono nella cartella blu.", "fattura"),
    ("De rekeningen staan in het archief.", "rekening"),
]


@pytest.mark.parametrize(("text", "query"), CASES)
def test_another_form_of_a_word_is_found(vault, owner, text, query):
    owner.tell(text)
    owner.tell("The build takes four minutes.")
    assert texts(owner.recall(query)) == [text]
    assert vault.verify().ok


def test_an_english_word_does_not_match_by_another_languages_stem(owner):
    owner.tell("My left foot is numb.")
    assert texts(owner.recall("number")) == []


def test_a_prompt_in_another_script_has_its_own_stems():
    assert set(terms.read_prompt_query("миграция").terms) <= set(terms.index_terms("миграции"))


def test_records_that_were_indexed_without_them_verify_and_gain_them(vault, owner, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(terms, "other_stems", lambda *_: ())
        for text, _ in CASES:
            owner.tell(text)
    assert vault.verify().ok
    assert (texts(owner.recall("миграции")), texts(owner.recall("миграция"))) == ([CASES[0][0]], [])
    vault.update_index()
    assert [texts(owner.recall(query))[0] for _, query in CASES] == [text for text, _ in CASES]
    assert vault.verify().ok
