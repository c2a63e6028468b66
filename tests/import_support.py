"""Reads and imports files as the command does."""

from pathlib import Path

from onrecord.importers.file_import import import_sources
from onrecord.importers.sources import gather, named

SAMPLES = Path(__file__).parent / "importers" / "data"


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def read(path):
    return gather(named(str(path)))


def texts_in(path):
    return [entry.text for entry in read(path).entries]


def days_in(path):
    return [f"{entry.at:%Y-%m-%d}" for entry in read(path).entries]


def run_import(owner, path, **options):
    return import_sources(owner, [read(path)], **options)
