"""`doctor`'s check that the project it is run in has not lost its memory to another name."""

import os
from collections.abc import Iterator
from contextlib import suppress

from onrecord.install.checks import DoctorCheck
from onrecord.install.launch import Launch
from onrecord.model.errors import OnrecordError
from onrecord.model.hooks import DEFAULT_PRINCIPAL
from onrecord.team.server_link import is_linked
from onrecord.vault.vault import Vault
from onrecord.vault.workspace.project_candidates import candidates, doubt
from onrecord.vault.workspace.project_register import ProjectRegister


def check_project(folder: str, launch: Launch) -> Iterator[DoctorCheck]:
    """Yield a note for each pack that may be this project's. Other checks report a bad vault."""
    with suppress(OnrecordError, FileNotFoundError):
        register = ProjectRegister(folder)
        if not (checkout := register.checkout(os.getcwd())):
            return
        in_use = None
        if not is_linked(folder):
            with Vault.open(launch.location) as vault:
                in_use = vault.owner(launch.principal or DEFAULT_PRINCIPAL).summary().by_pack
        for pack in candidates(register, checkout, in_use):
            join, separate = (
                launch.typed("project", "join", pack),
                launch.typed("project", "separate"),
            )
            yield DoctorCheck.noted("project", doubt(pack), f"Run `{join}`, or else `{separate}`.")
