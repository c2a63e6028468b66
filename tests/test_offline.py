from pathlib import Path

from support import output_of, python

_EVERYDAY_USE = """
import sys
uses = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and uses.append(event))
from onrecord import Vault
from onrecord.hosts.hook import Hook
with Vault.open(sys.argv[1]) as vault:
    told = vault.owner("ana").tell("Mail goes to ana@acme.example.")
    vault.session("ana").remember("The wiki is at https://wiki.acme.example.", source="web")
    assert vault.session("ana").recall("where does mail go?").hits
    for path in sys.argv[2:]:
        hook = Hook("claude-code", sys.argv[1], "ana")
        hook.answer(open(path, "rb").read)
        hook.close()
    vault.owner("ana").forget(told.id)
print(len(uses))
import socket
socket.socket().close()
print(len(uses))
"""


def test_no_write_recall_or_hook_opens_a_socket(folder, monkeypatch):
    """With the model, if it is there. The second count shows that a socket would be noticed."""
    tests = Path(__file__).parent
    monkeypatch.setenv("HF_HOME", str(tests.parent / ".models"))
    payloads = sorted((tests / "hosts" / "payloads" / "claude-code").iterdir())
    assert output_of(python(_EVERYDAY_USE, folder, *payloads)).split() == ["0", "1"]
