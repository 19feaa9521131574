#!/bin/sh
# Builds this checkout and runs `pristine uninstall`. Try --help.
cd "$(dirname "$0")" && exec cargo run --quiet --release --locked --bin pristine -- uninstall "$@"
