# Uses the ruff that ./scripts/test installs, so that the two never disagree.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv-dev/bin/ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv-dev/bin/ruff format --force-exclude
        language: system
        types: [python]
