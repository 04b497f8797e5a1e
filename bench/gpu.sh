#!/usr/bin/env bash
# Repeats the figures of docs/performance.md. Every timed product is checked; a wrong one ends the script.
#
#   bench/gpu.sh [ffs619] [ffs809] [sizes] [shapes] [solve]     with no word, all but solve
#
#   SYSTEM     a real system for shapes: the path of NAME.sparse.bin, without that ending
#   DURATION   seconds to time each product for [1]
#   DATA       the folder of the synthetic matrices, which are written if missing (5 GB) [target/bench]
#   SPMV       a built spmv [cargo builds it]
#   YARDSTICK  a folder with the built baseline, `gpu` [nvcc builds it]
# shellcheck source=bench/common.sh
source "$(dirname "$0")/common.sh"

l619=109378681671075297195692480234213908123642560192251038455204252439
l809=4148386731260605647525186547488842396461625774241327567978137

published_ms() {
    if [[ -z ${YARDSTICK:-} && ! -x $data/gpu ]]; then
        nvcc -O3 -std=c++17 -arch=native -Xcompiler -fopenmp "$root/bench/yardstick/gpu.cu" -o "$data/gpu"
    fi
    "${YARDSTICK:-$data}/gpu" "$1" | field published_ms
}

heading() {
    printf '\n| %s | n | ms | Per vector | Against the baseline | ps per entry | Load, s | B per entry |\n' "$1"
    echo '|---|---|---|---|---|---|---|---|'
}

# A row of a table: LABEL BASELINE_MS MATRIX ELL [FLAG...]. A baseline of 0 is none.
row() {
    local report key values=()
    report=$("$SPMV" bench --quiet --backend cuda --matrix "$3" --ell "$4" \
        --seconds "${DURATION:-1}" --json "${@:5}")
    for key in n ms_per_product vectors entries load_seconds matrix_bytes; do
        values+=("$(field "$key" <<<"$report")")
    done
    awk -v label="$1" -v baseline="$2" '{
        each = $2 / $3
        ratio = baseline ? sprintf("%.2fx", baseline / each) : ""
        printf "| %s | %d | %.4f | %.4f | %s | %.2f | %.1f | %.2f |\n",
            label, $1, $2, each, ratio, 1e9 * each / $4, $5, $6 / $4
    }' <<<"${values[*]}"
}

ffs619() {
    local matrix baseline
    matrix=$(synthetic ffs619 650000)
    baseline=$(published_ms "$matrix")
    heading "ffs619, baseline $baseline ms"
    row "default" "$baseline" "$matrix" $l619
    for vectors in 2 4 8; do
        row "$vectors vectors" "$baseline" "$matrix" $l619 --vectors $vectors
    done
    row "the paper's basis" "$baseline" "$matrix" $l619 --n 5
    row "the paper's basis and kernel" "$baseline" "$matrix" $l619 --n 5 --kernel csr-vector-optimised
    row "transpose" "$baseline" "$matrix" $l619 --transpose
}

ffs809() {
    local matrix baseline
    matrix=$(synthetic ffs809 3600000)
    baseline=$(published_ms "$matrix")
    heading "ffs809, baseline $baseline ms"
    row "default" "$baseline" "$matrix" $l809
    row "4 vectors" "$baseline" "$matrix" $l809 --vectors 4
}

sizes() {
    local matrix ell
    matrix=$(synthetic ffs619 650000)
    heading "ffs619 modulo"
    for ell in 2^127-1 2^217-61 2^512-569 2^1000-1245; do
        row $ell 0 "$matrix" $ell
    done
}

shapes() {
    local plain shuffled heavy
    plain=$(synthetic ffs619 650000)
    shuffled=$(synthetic shuffled 650000 --shuffle)
    heavy=$(synthetic heavy 650000 --row-weight 250)
    heading "Matrix"
    row "ffs619" 0 "$plain" $l619
    row "ffs619, shuffled" 0 "$shuffled" $l619
    row "ffs619, 250 entries to a row" 0 "$heavy" $l619
    row "$(basename "$real")" 0 "$real" $l619
}

solve() {
    local matrix
    matrix=$(synthetic ffs619 650000)
    time "$SPMV" solve --backend cuda --matrix "$matrix" --ell $l619 --seed 1 >/dev/null
}

(($#)) || set -- ffs619 ffs809 sizes shapes
for part; do
    [[ $part =~ ^(ffs619|ffs809|sizes|shapes|solve)$ ]] ||
        fail "there is no part '$part': use ffs619, ffs809, sizes, shapes or solve"
done
prepare
for part; do
    case $part in
        ffs619) ffs619 ;;
        ffs809) ffs809 ;;
        sizes) sizes ;;
        shapes) shapes ;;
        solve) solve ;;
    esac
done
