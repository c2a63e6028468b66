from onrecord.language import lexicon


def test_a_kept_table_never_outlives_its_source_or_its_own_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(lexicon, "_PACKAGE_FOLDER", str(tmp_path))
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    read = lexicon.table.__wrapped__
    for value in (1, 2):
        (tmp_path / "a.toml").write_text(f"x = {value}", encoding="utf-8")
        assert read("a.toml") == read("a.toml") == {"x": value}
    [kept] = (tmp_path / "__pycache__").iterdir()
    kept.write_bytes(kept.read_bytes()[:9])
    assert read("a.toml") == {"x": 2}
