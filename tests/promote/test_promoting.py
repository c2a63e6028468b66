"""A short real run with the default model, from the command to `forget`."""

import json
from pathlib import Path

from onrecord.cli.app import run
from onrecord.promote.pack_answers import ask
from onrecord.promote.torch_import import load_learner
from support import files_holding

FACTS = {
    "Tell me, what is the parrot of Jonas called?": "Jonas's parrot is called Kiwi.",
    "So in which year was it that I moved?": "I moved to Lyon in 2019.",
    "Who is it that I have as a hairdresser?": "My hairdresser is Paulette.",
}


def test_a_pack_is_learned_recited_and_forgotten(smol, folder, owner, exposed, shelf, capsys):
    ids = [owner.tell(fact).id for fact in FACTS.values()]
    exposed.remember("Invoices go to Zorblat.", source="web")
    command = ["--vault", str(folder), "--principal", "ana", "promote", "personal", "--json"]
    status = run([*command, "--to", "parameters", "--model", smol, "--steps", "20"])
    printed, bars = capsys.readouterr()
    assert status == 0, printed
    result = json.loads(printed)
    assert (sorted(result["artifact"]["records"]), result["left_out"]) == (sorted(ids), 1)
    assert "20/20" in bars

    for (question, fact), record in zip(FACTS.items(), ids, strict=True):
        answer = ask(shelf, question)
        assert (answer.text, answer.tier, answer.records[0].id) == (fact, "parameters", record)
    assert not ask(shelf, "What is my blood type?").known
    assert "promotion.json" not in files_holding(folder, "Zorblat")
    assert "Kiwi" in reply_through_peft(load_learner(smol).model, result["artifact"]["path"])

    assert len(list(folder.rglob("*.safetensors"))) == 1
    owner.forget(ids[0])
    assert list(Path(folder, "promoted").iterdir()) == []
    assert files_holding(folder, "parrot") == []


def reply_through_peft(model, adapter):
    import torch
    from peft import PeftModel

    prompt = torch.tensor([model.prompt(next(iter(FACTS)))])
    loaded = PeftModel.from_pretrained(model.network, adapter)
    written = loaded.generate(prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=20)
    return model.chat.decode(written[0])
