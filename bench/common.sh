#!/usr/bin/env bash
# What cpu.sh and gpu.sh share. They source it.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
data=${DATA:-$root/target/bench}
system=${SYSTEM:-$root/samples/p45}
real=$system.sparse.bin

fail() { echo "bench/${0##*/}: $*" >&2; exit 2; }

# The number under a key of the JSON on standard input.
field() { sed -nE "s/.*\"$1\": *([-+.0-9eE]+).*/\1/p" | grep .; }

# Checks that the real system is there, and builds spmv unless SPMV names one.
prepare() {
    [[ -f $real ]] || fail "$real is missing: SYSTEM is a path without .sparse.bin"
    if [[ -z ${SPMV:-} ]]; then
        cargo build --release --manifest-path "$root/Cargo.toml" --target-dir "$root/target"
        SPMV=$root/target/release/spmv
    fi
}

# Prints the path of a synthetic matrix, which is written if missing: NAME ROWS [FLAG...]
synthetic() {
    mkdir -p "$data"
    [[ -f $data/$1.bin ]] || "$SPMV" generate --rows "${@:2}" --output "$data/$1.bin"
    echo "$data/$1.bin"
}
