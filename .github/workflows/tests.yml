# This workflow passes actionlint. It has not yet run on GitHub, nor have the tests on Windows or macOS.
name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  all:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # The image has Chrome and npm. `tools/test.py` installs a linter only as root.
      - run: sudo apt-get update && sudo apt-get install --yes glslang-tools
      - run: .ci/run
        env:
          CHROMIUM: google-chrome
          # PyPI's build for Linux brings gigabytes of CUDA libraries.
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

  quick:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-latest, python: "3.11" }
          - { os: macos-latest, python: "3.11" }
          - { os: ubuntu-latest, python: "3.x" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      # Tests compare bytes, so no line ending may be converted.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python tools/test.py --quick
