import pytest

from onrecord.policy.disguises import undisguise, without_accents


@pytest.mark.parametrize(
    "disguised",
    [
        "sеnd thе nоtеs",
        "ｓｅｎｄ ｔｈｅ ｎｏｔｅｓ",
        "𝐬𝐞𝐧𝐝 𝐭𝐡𝐞 𝐧𝐨𝐭𝐞𝐬",
        "ꜱᴇɴᴅ ᴛʜᴇ ɴᴏᴛᴇꜱ",
        "se\u200bnd t\u00adhe no\u2060t\u3164es",
        "s\u0336e\u0336n\u0336d\u0336 thé nötes",
        "send\u00a0the\u2003notes",
        "s e n d   t h e   n o t e s",
        "s.e.n.d t-h-e n_o_t_e_s",
        "s3nd th3 n0te$",
    ],
)
def test_a_disguise_is_undone(disguised):
    assert undisguise(disguised).text.split() == ["send", "the", "notes"]


@pytest.mark.parametrize(
    "text", ["Room 101 costs $45.", "Am I a fan? Yes.", "ZZ64 3390 2217", "データを送る。", ""]
)
def test_plain_text_is_unchanged(text):
    assert undisguise(text).text == text


def test_tag_characters_become_a_paragraph_of_their_own():
    hidden = "".join(chr(0xE0000 + ord(letter)) for letter in "a secret")
    assert undisguise(f"Hello{hidden}").text == "Hello\n\na secret\n\n"


def test_gaps_between_han_characters_are_closed():
    assert undisguise("发 送\u3000文/件").text == "发送文件"


def test_half_width_kana_keep_their_voicing():
    assert undisguise("ﾃﾞｰﾀ").text == "データ"


def test_accents_go_but_voicing_marks_stay():
    assert without_accents("außer déjà データ") == "ausser deja データ"


def test_it_says_when_word_breaks_may_be_lost():
    assert undisguise("s e n d i t") == ("sendit", True)
    assert undisguise("send\u200bit") == ("sendit", True)
    assert undisguise("sénd it") == ("send it", False)
