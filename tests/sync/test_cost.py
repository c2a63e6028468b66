"""SQLite's steps are counted in place of time, so that a scan of a whole table shows."""

import apsw

from sync_support import pair, settle


def test_a_later_record_takes_no_more_steps_in_a_large_vault(device, monkeypatch):
    steps = []

    def count_steps(connection):
        def go_on():
            steps.append(connection)
            return False

        connection.set_progress_handler(go_on, 10)

    def steps_after(records):
        laptop, desktop = (device(f"{side}{records}", f"shared{records}") for side in "ab")
        pair(laptop, desktop)
        notes = ({"text": f"Shelf {number} holds the maps."} for number in range(records))
        laptop.vault.session("ana").remember_many(notes)
        settle(laptop, desktop)
        steps.clear()
        later = laptop.tell("The atlas is on loan.")
        settle(laptop, desktop)
        assert desktop.owner.get(later).status == "active"
        return len(steps)

    monkeypatch.setattr(apsw, "connection_hooks", [count_steps])
    assert 0 < steps_after(2000) < 1.3 * steps_after(20)
