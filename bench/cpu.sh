#!/usr/bin/env bash
# Repeats the figures of docs/cpu.md. Every timed product is checked; a wrong one ends the script.
#
#   bench/cpu.sh [baseline] [solve] [kernels] [scaling]     with no word, all four
#
#   SYSTEM     a real system: the path of NAME.sparse.bin and NAME.sm, without those endings
#   THREADS    for baseline and solve [2]
#   SCALING    the thread counts of scaling [1 2 4 8 16]
#   DURATION   seconds to time each product for [1]
#   DATA       the folder of ffs619.bin, which is written if missing (520 MB) [target/bench]
#   SPMV       a built spmv [cargo builds it]
#   YARDSTICK  a folder with the built baseline, `cpu` [g++ builds it, with OpenMP and GMP]
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"

ell=109378681671075297195692480234213908123642560192251038455204252439
threads=${THREADS:-2}
duration=${DURATION:-1}

# Prints a formula's value in a format.
compute() { awk "BEGIN { printf \"$1\", $2 }"; }

need_yardstick() {
    [[ -n ${YARDSTICK:-} ]] && return
    YARDSTICK=$root/target/bench
    mkdir -p "$YARDSTICK"
    g++ -O3 -march=native -fopenmp "$root/bench/yardstick/cpu.cpp" -lgmp -o "$YARDSTICK/cpu"
}

plain_ms() { OMP_NUM_THREADS=$threads "$YARDSTICK/cpu" "$1" "$ell" | field plain_ms; }

# Milliseconds per product and vector: MATRIX VECTORS THREADS [FLAG...]
our_ms() {
    local ms
    ms=$("$SPMV" bench --backend cpu --ell "$ell" --matrix "$1" --vectors "$2" --threads "$3" \
        --seconds "$duration" --json --quiet "${@:4}" | field ms_per_product)
    compute %.4g "$ms / $2"
}

baseline() {
    local ffs619
    ffs619=$(synthetic ffs619 650000)
    need_yardstick
    local kernels matrix plain kernel vectors ms
    # The default, and what a processor without AVX-512 takes.
    kernels=$("$SPMV" kernels --backend cpu | awk 'NR == 1 || $0 == "avx2"')
    printf '\nAgainst the baseline on %s threads, in ms per product and vector\n\n' "$threads"
    printf '| Matrix | Baseline | Kernel | One vector | Four vectors |\n|---|---|---|---|---|\n'
    for matrix in "$real" "$ffs619"; do
        plain=$(plain_ms "$matrix")
        for kernel in $kernels; do
            printf '| %s | %s | %s |' "$(basename "$matrix")" "$plain" "$kernel"
            for vectors in 1 4; do
                ms=$(our_ms "$matrix" "$vectors" "$threads" --kernel "$kernel")
                printf ' %s (%sx) |' "$ms" "$(compute %.1f "$plain / $ms")"
            done
            echo
        done
    done
}

solve() {
    need_yardstick
    local plain start seconds
    plain=$(plain_ms "$real")
    start=$EPOCHREALTIME
    "$SPMV" solve --backend cpu --threads "$threads" --matrix "$real" --sm "$system.sm" >/dev/null
    seconds=$(compute %.2f "$EPOCHREALTIME - $start")
    printf '\nSolving %s on %s threads: %s s, or %s baseline products of %s ms\n' \
        "$(basename "$system")" "$threads" "$seconds" \
        "$(compute %.0f "1000 * $seconds / $plain")" "$plain"
}

kernels() {
    local ffs619
    ffs619=$(synthetic ffs619 650000)
    printf '\nEvery kernel on four threads, as in the paper\n\n'
    "$SPMV" bench --backend cpu --ell "$ell" --matrix "$ffs619" --threads 4 --all \
        --seconds "$duration"
}

scaling() {
    local ffs619
    ffs619=$(synthetic ffs619 650000)
    local count matrix vectors ms
    printf '\nScaling of the default kernel, in ms per product and vector\n\n'
    printf '| Threads | %s | four vectors | ffs619 | four vectors |\n' "$(basename "$system")"
    printf '|---|---|---|---|---|\n'
    for count in ${SCALING:-1 2 4 8 16}; do
        printf '| %s |' "$count"
        for matrix in "$real" "$ffs619"; do
            for vectors in 1 4; do
                ms=$(our_ms "$matrix" "$vectors" "$count")
                printf ' %s |' "$ms"
            done
        done
        echo
    done
}

(($#)) || set -- baseline solve kernels scaling
for part; do
    [[ $part =~ ^(baseline|solve|kernels|scaling)$ ]] ||
        fail "there is no part '$part': use baseline, solve, kernels or scaling"
done
prepare

echo "$(sed -n 's/^model name.*: //p' /proc/cpuinfo | sort -u), $(nproc) cores"
for part; do
    case $part in
        baseline) baseline ;;
        solve) solve ;;
        kernels) kernels ;;
        scaling) scaling ;;
    esac
done
