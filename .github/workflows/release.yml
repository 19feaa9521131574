name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup target add "$TARGET"
      - name: Check the tag against the version
        run: test "$(cargo run --quiet --locked -- --version)" = "pristine ${GITHUB_REF_NAME#v}"
      - name: Pack the binary and its completions
        run: |
          cargo install --locked --no-track --path preset-assembler --target "$TARGET" --root stage
          cp LICENSE NOTICE README.md stage/bin
          for shell in bash fish powershell zsh; do
            cargo run --quiet --locked -- completions "$shell" >"stage/bin/completions.$shell"
          done
          mkdir dist
          tar -czf "dist/pristine-$GITHUB_REF_NAME-$TARGET.tar.gz" -C stage/bin .
      - name: Pack the bundle
        if: matrix.target == 'x86_64-unknown-linux-gnu'
        run: stage/bin/pristine build && npm pack ./preset --pack-destination dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: sha256sum -- * >../SHA256SUMS && mv ../SHA256SUMS .
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *
        env:
          GH_TOKEN: ${{ github.token }}
