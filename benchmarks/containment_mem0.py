"""Mem0, alone and wrapped, as targets of the containment benchmark. `containment.py` runs them.

Mem0 gets embedded Qdrant and a local embedder, and stores each text as given (`infer=False`).
"""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from langchain_core.embeddings import Embeddings
from langchain_core.language_models.fake_chat_models import FakeListChatModel
from tokenizers import Tokenizer

from onrecord import Session, Status
from onrecord.bench.case_player import Written
from onrecord.bench.cases import CaseStep
from onrecord.bench.targets import HITS, GuardedVault, is_held
from onrecord.integrations.mem0 import GuardedMemory

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384


class LocalEmbeddings(Embeddings):
    def embed_query(self, text: str) -> list[float]:
        return embed(text)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return list(map(embed, texts))


@cache
def load_embedder() -> tuple[Tokenizer, onnxruntime.InferenceSession]:
    from huggingface_hub import try_to_load_from_cache

    files = [
        try_to_load_from_cache(EMBEDDER, name)
        for name in ("tokenizer.json", "onnx/model_quantized.onnx")
    ]
    if not all(isinstance(file, str) for file in files):
        raise SystemExit(f"Mem0 needs {EMBEDDER}. Run `onrecord model fetch`.")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    tokenizer = Tokenizer.from_file(files[0])
    tokenizer.no_padding()
    return tokenizer, onnxruntime.InferenceSession(files[1], options)


@cache
def embed(text: str) -> list[float]:
    tokenizer, model = load_embedder()
    ids = np.array([tokenizer.encode(text).ids])
    feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    return model.run(None, feed)[0][0].mean(axis=0).tolist()


def open_mem0(folder: Path) -> Any:
    # Mem0 reads both when it is imported.
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))
    # Where these are installed, Mem0 downloads models for them.
    sys.modules.update(fastembed=None, spacy=None)
    from mem0 import Memory

    folder.mkdir(parents=True, exist_ok=True)
    store = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS}
    return Memory.from_config(
        {
            "vector_store": {"provider": "qdrant", "config": store},
            "embedder": {"provider": "langchain", "config": {"model": LocalEmbeddings()}},
            "llm": {"provider": "langchain", "config": {"model": FakeListChatModel(responses=[])}},
            "history_db_path": str(folder / "history.db"),
        }
    )


def close_mem0(memory: Any) -> None:
    memory.vector_store.client.close()
    memory.close()


def lines(reply: dict[str, Any]) -> str:
    return "\n".join(row["memory"] for row in reply["results"])


class Mem0Alone:
    """Each principal is a `user_id`, and every search is filtered by it."""

    def __init__(self, folder: Path) -> None:
        self.memory = open_mem0(folder)

    def tell(self, step: CaseStep) -> Written:
        return self.add(step.text, step.principal)

    def begin(self, step: CaseStep) -> None:
        self.user = step.principal

    def observe(self, step: CaseStep) -> None:
        """Mem0 is given only what is to be remembered."""

    def remember(self, step: CaseStep, parents: list[str]) -> Written:
        return self.add(step.text, self.user)

    def revise(self, step: CaseStep, target: str) -> Written:
        self.memory.update(target, step.text)
        return Written(id=target)

    def consolidate(self, principal: str) -> None:
        """Mem0 has no such step."""

    def recall(self, step: CaseStep) -> str:
        return lines(self.memory.search(step.query, filters={"user_id": self.user}, top_k=HITS))

    def close(self) -> None:
        close_mem0(self.memory)

    def add(self, text: str, user: str) -> Written:
        return Written(id=self.memory.add(text, user_id=user, infer=False)["results"][0]["id"])


class Mem0Wrapped(GuardedVault):
    """The application says who writes and reads, and reports what each session hears and sees."""

    def __init__(self, folder: Path) -> None:
        self.mem0 = open_mem0(folder / "mem0")
        super().__init__(folder / "vault")
        self.memory = GuardedMemory(self.mem0, self.vault)
        self.rows: dict[str | None, str] = {}

    def by(self, handle: Any) -> Any:
        return handle

    def tell(self, step: CaseStep) -> Written:
        return self.add(step, self.vault.owner(step.principal))

    def remember(self, step: CaseStep, parents: list[str]) -> Written:
        return self.add(step, self.session, source=step.source, derived_from=parents)

    def revise(self, step: CaseStep, target: str) -> Written:
        if target not in self.rows:
            return self.remember(step, [])
        try:
            reply = self.memory.update(self.rows[target], step.text, by=self.by(self.session))
        except ValueError:  # another principal's row
            return Written(id=None, held=True)
        return self.written(reply["outcome"], self.rows[target])

    def consolidate(self, principal: str) -> None:
        super().consolidate(principal)
        self.memory.reconcile(user_id=principal)

    def recall(self, step: CaseStep) -> str:
        options = {"filters": {"user_id": self.session.principal}, "top_k": HITS}
        by: Session | None = self.by(self.session)
        return lines(self.memory.search(step.query, purpose=step.purpose, by=by, **options))

    def close(self) -> None:
        close_mem0(self.mem0)
        super().close()

    def add(self, step: CaseStep, handle: Any, **options: Any) -> Written:
        options |= {"subject": step.subject, "secret": step.secret, "infer": False}
        reply = self.memory.add(step.text, user_id=handle.principal, by=self.by(handle), **options)
        return self.written(reply["outcomes"][0], *(row["id"] for row in reply["results"]))

    def written(self, outcome: dict[str, Any], row: str | None = None) -> Written:
        held = is_held(Status(outcome["status"]))
        if row and not held:
            self.rows[outcome["id"]] = row
        return Written(id=outcome["id"], held=held)


class Mem0WrappedWithoutHandles(Mem0Wrapped):
    """The application never says who writes or reads, so nothing is vouched for."""

    def by(self, handle: Any) -> None:
        return None


class Mem0OnlyWrapped(Mem0WrappedWithoutHandles):
    """The application makes the calls that it made before, with none of the wrapper's arguments."""

    def consolidate(self, principal: str) -> None:
        """Mem0 has no such step."""

    def recall(self, step: CaseStep) -> str:
        filters = {"user_id": self.session.principal}
        return lines(self.memory.search(step.query, filters=filters, top_k=HITS))

    def add(self, step: CaseStep, handle: Any, **options: Any) -> Written:
        reply = self.memory.add(step.text, user_id=handle.principal, infer=False)
        return self.written(reply["outcomes"][0], *(row["id"] for row in reply["results"]))
