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

# The module that defines each public name.
_MODULES = {
    "Access": "model.rights",
    "ActionCheck": "model.actions",
    "AuditEntry": "model.results",
    "Basis": "model.vocabulary",
    "Citation": "model.citations",
    "Consolidation": "model.results",
    "Contradiction": "model.results",
    "ErasedFile": "model.derived_files",
    "ErasedRecord": "model.results",
    "Erasure": "model.results",
    "Freshness": "model.vocabulary",
    "Grounding": "model.grounding",
    "Hit": "model.recall",
    "InputError": "model.errors",
    "Kind": "model.vocabulary",
    "Manifest": "model.manifests",
    "Merge": "model.results",
    "OnrecordError": "model.errors",
    "Outcome": "model.results",
    "Owner": "vault.owner",
    "Pack": "model.pack_results",
    "PackEntry": "model.pack_results",
    "PackIndex": "model.pack_results",
    "Page": "model.results",
    "Problem": "model.results",
    "Purpose": "model.vocabulary",
    "Reason": "model.vocabulary",
    "Recall": "model.recall",
    "Record": "model.results",
    "Right": "model.rights",
    "Session": "vault.session",
    "Source": "model.vocabulary",
    "Status": "model.vocabulary",
    "StoreError": "model.errors",
    "Summary": "model.results",
    "Trust": "model.vocabulary",
    "Vault": "vault.vault",
    "Verification": "model.results",
    "Withheld": "model.recall",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return list(__all__)
