# shellcheck shell=bash
# Sourced by the other scripts: the cache folder, and pinned tools from conda-forge.

cache=${PRISTINE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/dsh-pristine}

# conda_env NAME PACKAGE...: installs the packages at $cache/NAME, unless they are there already.
conda_env() {
  local prefix=$cache/$1
  shift
  [[ $(cat "$prefix/.packages" 2>/dev/null) == "$*" ]] && return
  command -v micromamba >/dev/null || { echo "Install micromamba first; it fetches $*." >&2; return 1; }
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  echo "$*" >"$prefix/.packages"
}

# The compiler of the committed wasm. Its commit hash is part of every build, so no other will do.
pinned_rust() {
  local version=1.96.0
  conda_env rust "rust=$version" rust-std-{wasm32-unknown-unknown,x86_64-pc-windows-msvc}"=$version"
  PATH=$cache/rust/bin:$PATH
}
