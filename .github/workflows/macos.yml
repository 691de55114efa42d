name: macOS
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  macos:
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: |
          python -m venv .venv
          .venv/bin/pip install --quiet --requirement requirements-dev.lock
          .venv/bin/pip install --quiet --no-deps --editable .
          .venv/bin/python -m tests.support.weights
      - name: Test wrap, scan and the API
        run: .venv/bin/pytest tests/base/test_kernel.py tests/gateway/test_forward_proxy.py
