"""One long-term memory for all of a person's AI agents.

Names are imported when first used, so that a command pays only for what it needs.
"""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from onrecord.model.actions import ActionCheck
    from onrecord.model.citations import Citation
    from onrecord.model.derived_files import ErasedFile
    from onrecord.model.errors import InputError, OnrecordError, StoreError
    from onrecord.model.grounding import Grounding
    from onrecord.model.manifests import Manifest
    from onrecord.model.pack_results import Pack, PackEntry, PackIndex
    from onrecord.model.recall import Hit, Recall, Withheld
    from onrecord.model.results import (
        AuditEntry,
        Consolidation,
        Contradiction,
        ErasedRecord,
        Erasure,
        Merge,
        Outcome,
        Page,
        Problem,
        Record,
        Summary,
        Verification,
    )
    from onrecord.model.rights import Access, Right
    from onrecord.model.vocabulary import (
        Basis,
        Freshness,
        Kind,
        Purpose,
        Reason,
        Source,
        Status,
        Trust,
    )
    from onrecord.vault.owner import Owner
    from onrecord.vault.session import Session
    from onrecord.vault.vault import Vault

__all__ = [
    "Access",
    "ActionCheck",
    "AuditEntry",
    "Basis",
    "Citation",
    "Consolidation",
    "Contradiction",
    "ErasedFile",
    "ErasedRecord",
    "Erasure",
    "Freshness",
    "Grounding",
    "Hit",
    "InputError",
    "Kind",
    "Manifest",
    "Merge",
    "OnrecordError",
    "Outcome",
    "Owner",
    "Pack",
    "PackEntry",
    "PackIndex",
    "Page",
    "Problem",
    "Purpose",
    "Reason",
    "Recall",
    "Record",
    "Right",
    "Session",
    "Source",
    "Status",
    "StoreError",
    "Summary",
    "Trust",
    "Vault",
    "Verification",
    "Withheld",
]

_HOMES = (
    "model.errors",
    "model.vocabulary",
    "model.actions",
    "model.citations",
    "model.grounding",
    "model.recall",
    "model.results",
    "model.rights",
    "model.loading",
    "vault.vault",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home in _HOMES if name in __all__ else ():
            if value := getattr(import_module(f"{__name__}.{home}"), name, None):
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
