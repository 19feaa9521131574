#!/bin/sh
# Builds this checkout and runs `pristine uninstall`. Try --help.
cd "$(dirname "$0")" || exit
if command -v cargo >/dev/null; then
  exec cargo run --quiet --release --locked --bin pristine -- uninstall "$@"
fi
echo "Nothing was removed: this script needs Rust's cargo. docs/without-rust.md says how to do without it." >&2
exit 1
