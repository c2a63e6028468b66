"""onrecord and its peers behind one interface, each with the same embedding model."""

import os
import re

import apsw

from onrecord import Vault
from onrecord.language.lexicon import word_list
from onrecord.search import inference, model_files

STOP_WORDS = word_list("language/data/stop_words.txt")


def embedding_model():
    if not (files := model_files.locate(model_files.DEFAULT_MODEL)):
        raise SystemExit("Run `onrecord model fetch` first.")
    return inference.loaded(files)


class Onrecord:
    """Through the public API, with both gates and the audit on."""

    def __init__(self, folder):
        self.vault = Vault.open(folder)
        self._sessions = {}

    def session(self, person):
        if person not in self._sessions:
            self._sessions[person] = self.vault.session(person, agent="benchmark", watched=True)
        return self._sessions[person]

    def add(self, person, note):
        return self.session(person).remember(**note).id

    def search(self, person, query, **options):
        """Whether each hit is sure, by its id."""
        hits = self.session(person).recall(query, k=10, **options).hits
        return {hit.id: not hit.weak for hit in hits}

    def close(self):
        self.vault.close()


class Mem0:
    """With embedded Qdrant on disk, `infer=False`, no spaCy and no telemetry."""

    def __init__(self, folder, *, bm25):
        os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(folder)}
        from mem0 import Memory

        self._model = embedding_model()
        store = {"path": str(folder / "qdrant"), "on_disk": True}
        store["embedding_model_dims"] = self._model.dimensions
        # Mem0 builds these two clients, and neither is ever called.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": str(folder / "history.db"),
                "embedder": unused,
                "llm": unused,
            }
        )
        self._memory.embedding_model = self
        self._memory.vector_store._bm25_encoder = bm25 and _bm25_encoder(folder)

    def embed(self, text, _action=None):
        return self._model.embed(text).tolist()

    def add(self, person, note):
        return self._memory.add(note["text"], user_id=person, infer=False)["results"][0]["id"]

    def search(self, person, query):
        found = self._memory.search(query, filters={"user_id": person}, top_k=10)
        return {result["id"]: True for result in found["results"]}

    def close(self):
        self._memory.vector_store.client.close()


def _bm25_encoder(folder):
    """Mem0's own, but with a local list of stop words in place of a download."""
    from fastembed import SparseTextEmbedding

    local = {"cache_dir": str(folder), "specific_model_path": str(folder)}
    return SparseTextEmbedding("Qdrant/bm25", stopwords=set(STOP_WORDS), **local)


class PlainIndex:
    """A bare FTS5 table, asked for any of a query's words but the stop words, by BM25."""

    def __init__(self, path):
        self._connection = apsw.Connection(str(path))
        self._connection.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS notes USING fts5 (text, tokenize = porter)"
        )

    def extend(self, texts):
        with self._connection:
            self._connection.executemany("INSERT INTO notes VALUES (?)", zip(texts))

    def optimise(self):
        self._connection.execute("INSERT INTO notes (notes) VALUES ('optimize')")

    def search(self, query):
        words = [word for word in re.findall(r"\w\w+", query.lower()) if word not in STOP_WORDS]
        sql = "SELECT rowid, text FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10"
        return list(self._connection.execute(sql, (" OR ".join(f'"{w}"' for w in words),)))

    def close(self):
        self._connection.close()
