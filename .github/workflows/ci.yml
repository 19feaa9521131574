name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    container:
      image: rust:1.95-bookworm
      # The hosts' sandbox needs user namespaces, and the tests use strace.
      options: --privileged
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - run: apt-get update -qq && apt-get install -y -qq python3-pip
      - run: rustup component add clippy rustfmt
      - run: git config --global --add safe.directory "$PWD"
      - run: bash .ci/run

  macos-and-windows:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      DSH_HOME: ${{ github.workspace }}/target/dsh home
      DSH_TELEMETRY_DISABLED: "1"
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: rustup update stable
      - run: cargo test --locked --workspace
      - run: python -m pip install deepseek-harness-runtime-bin==0.2.1rc2
      - name: Install
        shell: pwsh
        run: ./install.ps1
      - name: Run a session on the real host
        run: cargo run --release --locked -- doctor
      - name: Run the table of bash commands
        shell: pwsh
        run: |
          $env:PRISTINE_NEWEST_DSH = Split-Path (Get-Command dsh).Source
          cargo test --locked --workspace --test bash_table -- --ignored on_this_system
      - name: Uninstall
        shell: pwsh
        run: ./uninstall.ps1 -Yes
