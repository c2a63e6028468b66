"""What is behind a handle, for the exchange of records. It keeps the handles' surface small."""

from onrecord.model.sessions import Author
from onrecord.vault.context import Context
from onrecord.vault.owner import Owner


def behind(owner: Owner) -> tuple[Context, Author]:
    """It takes only the owner's handle, so that no agent's door can reach keys or exports."""
    return owner._context, owner._author
