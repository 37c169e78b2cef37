name: Installers

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - if: runner.os == 'Linux'
        run: python -c "import run; run.install_system_packages(*run.find_missing_system_packages())"
      - if: runner.os == 'Windows'
        run: choco install innosetup --no-progress
      - run: python installers/build.py
      - uses: actions/upload-artifact@v4
        with:
          name: minutary-${{ runner.os }}
          path: dist/*
