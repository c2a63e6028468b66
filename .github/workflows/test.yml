name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  HF_HUB_DISABLE_TELEMETRY: "1"

jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: ./scripts/test

  first-week:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.14
            3.13
            3.11
      - run: ./scripts/check-install

  # The test suite needs a POSIX system, so this goes through the commands alone.
  commands:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install
        run: |
          python -m pip install "uv>=0.9,<1"
          uv tool install --python ${{ matrix.python }} .
          uv tool dir --bin >>"$GITHUB_PATH"
      - name: Run the demo
        run: onrecord demo
      - name: Set up the hosts, and run their hooks and servers
        run: |
          onrecord setup --yes --host claude-code --host gemini --host cursor --host claude-desktop \
            --host opencode --host copilot
          onrecord doctor
      - name: Store, find, back up and verify
        run: |
          onrecord tell "Invoices go to billing@acme.example."
          onrecord recall "where do invoices go?" --for act | grep billing@acme.example
          onrecord backup "$RUNNER_TEMP/vault.backup" --encrypt devices
          onrecord restore "$RUNNER_TEMP/vault.backup" --check
          onrecord verify
