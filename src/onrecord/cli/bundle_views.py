"""Prints the result of importing a bundle or a signed share."""

import shlex
from typing import TYPE_CHECKING

from onrecord import Reason
from onrecord.admin import wording
from onrecord.cli import views
from onrecord.cli.output import badge, hint, print_fields, say, styled
from onrecord.model.display import counted

if TYPE_CHECKING:
    from onrecord.uamp.bundle_import import Imported

_MOST_SHOWN = 10


def show_imported(result: "Imported") -> None:
    """Print the counts and findings of a bundle import, and the next step."""
    if result.state == "checked":
        say(f"The file is whole, and has {counted(result.records_seen, 'record')}.")
        say("Nothing was changed. Run it without --dry-run to import.")
        return
    print_fields(
        [
            ("Put into use", f"{result.in_use:,}"),
            ("Held", f"{result.held:,}"),
            ("Duplicates", f"{result.duplicates:,}"),
            ("Refused", f"{result.refused:,}"),
            ("Secrets removed", f"{result.secrets_removed:,}"),
            ("Given a new id", f"{result.rewritten:,}" if result.rewritten else None),
        ]
    )
    if result.in_other_pack:
        hint(f"{result.in_other_pack:,} came earlier, and were not moved to that pack.")
    _show_findings(result)
    if result.unsigned_held:
        say()
        say("Unsigned records are set aside. Read them with `onrecord review`. To use them:")
        say(styled(f"onrecord import {shlex.quote(result.bundle)} --accept-unsigned", "bold"))
    elif result.held:
        say("Next: ", styled("onrecord review", "bold"))


def _show_findings(result: "Imported") -> None:
    if result.findings:
        say()
    for finding in result.findings[:_MOST_SHOWN]:
        reasons = [wording.reason(r) for r in finding.reasons if r is not Reason.UNSIGNED]
        why = "; ".join(reasons or [wording.reason(Reason.SECRET_REMOVED)])
        record = (views.id_cell(finding.id), " ") if finding.id else ()
        say(styled(f"{finding.place}: ", "dim"), *record, "(", badge(finding.status), f") {why}")
    if more := max(len(result.findings) - _MOST_SHOWN, 0) + result.findings_omitted:
        hint(f"And {more:,} more.")
