#!/bin/sh
# Builds this checkout and runs `pristine install`. Try --help.
cd "$(dirname "$0")" || exit
if command -v cargo >/dev/null; then
  exec cargo run --quiet --release --locked --bin pristine -- install "$@"
fi
cat >&2 <<'END'
Nothing was installed: this script needs Rust's cargo. Without it, run one of these in the script's folder.

On dsh 0.1.7 and later (needs pnpm):

dsh plugin --profile web add ./preset

On an earlier dsh:

presets="${DSH_HOME:-$HOME/.dsh}/.agent-presets"
mkdir -p "$presets" && mkdir "$presets/pristine" && cp preset/* "$presets/pristine"

docs/without-rust.md says how to upgrade.
END
exit 1
