from contextlib import ExitStack
from itertools import count

import pytest

from onrecord import Vault
from onrecord.backup.backup_restore import restore
from onrecord.backup.backup_writer import take_backup
from onrecord.vault.handles import context_of


@pytest.fixture
def back_up(vault, tmp_path):
    """Call it for the path of a new backup."""
    numbers = count()

    def take(place=None, *, of=vault, **options):
        place = place or tmp_path / f"{next(numbers)}.backup"
        return take_backup(context_of(of), str(place), **options).backup

    return take


@pytest.fixture
def restored(tmp_path):
    """Call it with a backup, for a new open vault that verifies, and what `restore` said."""
    numbers = count()
    with ExitStack() as opened:

        def bring_back(backup, **options):
            result = restore(str(tmp_path / f"new-{next(numbers)}"), str(backup), **options)
            new = opened.enter_context(Vault.open(result.vault))
            assert new.verify().problems == ()
            return new, result

        yield bring_back
