import pytest

from onrecord.policy.likeness.conflicts import claims_conflict, disagree, read_claim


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


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Bo owes €410.20 for March.", "Bo owed €388 for February."),
        ("Bo paid €400 for March.", "Bo paid €400 for April."),
        ("The gas bill was 80 euros in May.", "The gas bill was 80 euros in June."),
        ("The gas bill was 80 in May 2025.", "The gas bill was 95 in May 2026."),
        ("Churn was 4% in Q1.", "Churn was 3% in Q2."),
        ("The budget is 9,000 for 2026.", "The budget is 9,500 for 2027."),
        ("The shop had 310 orders in week 7.", "The shop had 295 orders in week 8."),
        ("Die Rechnung ist bei 80 im Mai.", "Die Rechnung ist bei 95 im Juni."),
        ("電気代は5月が8000円です。", "電気代は6月が9000円です。"),
    ],
)
def test_figures_for_other_periods_do_not_conflict(one, other):
    assert disagree(one, other)
    assert not claims_conflict(read_claim(one), read_claim(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Bo owes €410 for March.", "Bo owes €388 for March."),
        ("The gas bill was 80 in May.", "The gas bill was 95 in May 2026."),
        ("The gas bill was 80 in May.", "The gas bill was 95 in 2026."),
        ("The gas bill was 80 in May.", "Correction: the gas bill was 95 in June."),
        ("The launch is in March.", "The launch is in April."),
        ("The launch is in March at 10.", "The launch is in April at 11."),
        ("The £500 deposit is due in March.", "The £500 deposit is due in April."),
        ("The rent is 800 from March.", "The rent is 900 from April."),
        ("The price is 80 for 2000 users.", "The price is 95 for 2050 users."),
    ],
)
def test_a_period_does_not_excuse_every_difference(one, other):
    assert claims_conflict(read_claim(one), read_claim(other))
