name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # One job for each platform that scripts/pack lists. Each builds for its own system, so it can run what it packs.
  build:
    strategy:
      matrix:
        include:
          # A binary built on the Linux runners themselves would need their newer glibc.
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu, container: "rust:1.95-bookworm" }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, container: "rust:1.95-bookworm" }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: rustup update stable
        if: ${{ !matrix.container }}
      - run: cargo install --locked --no-track --path preset-assembler --target "$TARGET" --root stage
      - name: Check the tag against the version
        run: test "$(stage/bin/pristine --version)" = "pristine ${GITHUB_REF_NAME#v}"
      - name: Pack for npm
        run: PRISTINE_BIN=$(echo stage/bin/pristine*) scripts/pack dist
      - name: Run the tarballs
        run: |
          mkdir "$RUNNER_TEMP/trial" && cp dist/*.tgz "$RUNNER_TEMP/trial" && cd "$RUNNER_TEMP/trial"
          npm install --offline --prefix . ./*.tgz
          DSH_HOME=home npx --offline dsh-pristine install
      - name: Keep one copy of the tarball that is the same everywhere
        if: matrix.target != 'x86_64-unknown-linux-gnu'
        run: rm "dist/dsh-pristine-${GITHUB_REF_NAME#v}.tgz"
      - name: Pack the binary and its completions
        run: |
          cp LICENSE NOTICE README.md stage/bin
          for shell in bash fish powershell zsh; do
            stage/bin/pristine completions "$shell" >"stage/bin/completions.$shell"
          done
          tar -czf "dist/pristine-$GITHUB_REF_NAME-$TARGET.tar.gz" -C stage/bin .
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist

  github:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum -- * >../SHA256SUMS && mv ../SHA256SUMS .
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}

  # Trusted publishing: npm takes this job's identity in place of a token. Each package must name this repository and
  # release.yml as its trusted publisher. It needs npm 11.5.1 or later, which Node 24 has.
  npm:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      # The binaries go first, so that nobody installs a command that has none. A second run skips what is published.
      - name: Publish
        run: |
          version=${GITHUB_REF_NAME#v}
          for tarball in dsh-pristine-*-"$version".tgz "dsh-pristine-$version.tgz"; do
            published=$(npm view "${tarball%-"$version".tgz}@$version" version 2>/dev/null || true)
            [[ $published == "$version" ]] || npm publish "./$tarball"
          done
