"""Reads the files of labelled sentences."""


def labelled_lines(path):
    """Each line's first word and the rest of it, without comments."""
    lines = path.read_text(encoding="utf-8").splitlines()
    cases = (line.split(" ", 1) for line in lines if line and not line.startswith("#"))
    return [(label, text.replace(r"\n", "\n")) for label, text in cases]
