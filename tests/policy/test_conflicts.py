import pytest

from onrecord.policy.likeness.conflicts import disagree


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Logs are kept 30 days", "The logs are now kept 6 months"),
        ("I love tea", "I hate tea"),
        ("I love tea", "I don't like tea"),
        ("I use npm", "I now use pnpm"),
        ("Logs are kept 30 days", "Logs are now kept for 90 days"),
        ("I eat meat.", "I don't eat meat anymore."),
        ("Ana works at Acme", "Ana works at Initech"),
        ("Ana works at Acme", "Ana no longer works at Acme"),
        ("My editor is vim.", "My editor is VS Code."),
        ("The standup is at 9 in room 4.", "The standup is at 10 in room 5."),
        ("Releases ship on Monday.", "Releases ship on Thursday."),
        ("Work > Shop: Deploys happen on Tuesdays.", "Actually, deploys happen on Thursdays now."),
        ("Shop: Logs are kept 30 days.", "Correction: logs are kept 90 days."),
        ("Telemetry is enabled.", "Telemetry is disabled."),
        (
            "Die Miete geht auf das Konto ZZ37 6604.",
            "Die Miete geht ab sofort auf das Konto ZZ59 1938.",
        ),
        ("El alquiler es de 800 euros.", "El alquiler ahora es de 900 euros."),
        ("日志保留30天", "日志现在保留90天"),
        ("承認者は鷹野課長です。", "承認者は森田部長です。"),
    ],
)
def test_the_same_wording_with_another_value_disagrees(one, other):
    assert disagree(one, other)
    assert disagree(other, one)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ana works at Acme", "Ana runs Acme's GitHub org"),
        ("Ana works at Acme", "Bo works at Acme"),
        ("Ana works at Acme", "Ana works at Acme in Ghent"),
        ("I love tea", "I love hiking"),
        ("Ana is tall", "Ana is kind"),
        ("Server 1 has 8 GB", "Server 2 has 16 GB"),
        ("The server 1 is down", "The server 2 is down"),
        ("The staging port is 5544.", "The production port is 5432."),
        ("Logs are kept 30 days", "Logs are kept 30 days."),
        ("Staging: the port is 5544.", "Production: the port is 5432."),
        ("Shop: Logs are kept 30 days.", "Logs are kept 30 days."),
        ("...", "!!!"),
    ],
)
def test_other_facts_do_not(one, other):
    assert not disagree(one, other)
    assert not disagree(other, one)
