"""The commands in the order in which someone with two machines would use them."""

import json

from support import onrecord, onrecord_json
from uamp_support import bundle, record


def test_memory_moves_to_an_own_device_until_its_key_is_revoked(vault, folder, tmp_path):
    laptop, desktop = ("--vault", folder), ("--vault", tmp_path / "desktop")
    vault.owner("me").tell("Invoices go to billing@acme.example.")
    # As Windows PowerShell redirects it.
    (tmp_path / "key.json").write_text(onrecord(*laptop, "key", "show").stdout, encoding="utf-16")
    assert "1 record" in onrecord(*laptop, "export", "out", "--signed", cwd=tmp_path).stdout
    onrecord(*desktop, "key", "trust", tmp_path / "key.json", "--own-device")
    assert onrecord_json(*desktop, "import", tmp_path / "out")["in_use"] == 1
    assert onrecord_json(*desktop, "key", "revoke", tmp_path / "key.json")["withdrawn"] == 1
    assert "revoked" in onrecord(*desktop, "key", "list").stdout


def test_a_bundle_is_imported_only_by_name_and_quarantined(owner, folder, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    path = bundle(inbox / "[red].ndjson", record("Likes tea."))
    ana = ("--vault", folder, "--principal", "ana")
    assert "bundle" in onrecord_json(*ana, "import", inbox)["skipped"][0]["message"]
    assert onrecord(*ana, "import", path, "--mine").returncode == 2
    assert "[red].ndjson' --accept-unsigned" in onrecord(*ana, "import", path).stdout
    assert [item.text for item in owner.pending()] == ["Likes tea."]


def test_the_protocol_makes_no_vault_for_its_capabilities_and_always_exits_0(folder):
    result = onrecord("--vault", folder, "protocol", stdin='{"op":"capabilities"}\n{"op":"x"}\n')
    assert [json.loads(line)["ok"] for line in result.stdout.splitlines()] == [True, False]
    assert (result.returncode, folder.exists()) == (0, False)
    assert "unsupported_operation" in result.stderr
