from import_support import SAMPLES, save
from support import onrecord, onrecord_json


def stored():
    return onrecord_json("status")["records"]


def test_the_audits_next_command_confirms_the_import():
    audit = onrecord_json("import", SAMPLES, "--pack", "work")
    confirmed = onrecord_json(*audit["next"][-1].split()[1:], "--yes")
    assert len(confirmed) == audit["stored"] > 0
    assert {(record["trust"], record["pack"]) for record in confirmed} == {("told", "work")}


def test_without_a_path_it_offers_what_it_finds_and_asks(home):
    assert "Found no memory" in onrecord("import").stdout
    save(home / ".gemini/GEMINI.md", "## Gemini Added Memories\n- Likes tea.\n")
    declined = onrecord("import", stdin="n\n")
    assert "~/.gemini/GEMINI.md" in declined.stdout
    assert (declined.returncode, onrecord("import", "--json").returncode) == (1, 2)
    assert onrecord("import", "--mine", "--yes").returncode == 2
    assert onrecord_json("import", "--dry-run")["stored"] == 1
    assert stored() == 0
    assert onrecord("import", stdin="y\n").returncode == 0
    assert stored() == 1


def test_one_broken_file_keeps_its_whole_folder_out(tmp_path):
    save(tmp_path / "a.md", "Likes tea.")
    save(tmp_path / "b.json", '{"results": [\n{"memory": }]}')
    result = onrecord("import", tmp_path)
    assert (result.returncode, stored()) == (2, 0)
    assert "b.json, line 2" in result.stderr


def test_text_and_file_names_are_never_markup(tmp_path):
    save(tmp_path / "[red]\x1b[2J.md", "2020-01-01: [bold]It[/x] \x1b]0;x\x07 is pending.")
    shown = onrecord("import", tmp_path).stdout
    assert "[bold]It[/x]" in shown
    assert "\x1b" not in shown
