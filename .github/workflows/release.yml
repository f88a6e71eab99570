# A tag such as v0.1.0 makes a draft release with a binary for each system. A person publishes it.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, binary: depthscore }
          - { runner: ubuntu-22.04-arm, binary: depthscore }
          - { runner: macos-14, binary: depthscore }
          - { runner: windows-2022, binary: depthscore.exe }
    runs-on: ${{ matrix.runner }}
    env:
      BINARY: target/release/${{ matrix.binary }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Link OpenSSL in, since a Mac has none
        if: runner.os == 'macOS'
        run: echo OPENSSL_STATIC=1 >>"$GITHUB_ENV"
      - run: cargo build --release --locked
      - name: Check that the tag is this version
        if: github.ref_type == 'tag'
        run: test "$("$BINARY" --version)" = "depthscore ${GITHUB_REF_NAME#v}"
      - name: Audit a fixture, and verify its card
        run: |
          "$BINARY" audit fixtures/careless-python --offline --out "$RUNNER_TEMP/card"
          "$BINARY" verify "$RUNNER_TEMP/card" --repo fixtures/careless-python
      - run: .ci/archive "$BINARY" dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/*

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
