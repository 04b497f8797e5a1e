#!/usr/bin/env bash
# Repeats the figures of docs/performance.md. Every timed product is checked; a wrong one ends the script.
#
#   bench/gpu.sh [ffs619] [ffs809] [sizes] [shapes] [solve] [maps]     with no word, the first four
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
l500=3273390607896141870013189696827599152216642046043064789483291368096133796404674554883270092325904157150886684127560071009217256545885393053328527588513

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

# Solves, and sets the products of one phase against plain ones: PHASE VECTORS MATRIX ELL [FLAG...]
timed_solve() {
    local system=(--backend cuda --matrix "$3" --ell "$4") plain
    plain=$("$SPMV" bench --quiet "${system[@]}" --vectors "$2" --json | field ms_per_product)
    time "$SPMV" solve "${system[@]}" --seed 1 "${@:5}" --output "$data/solution.txt" 2>&1 |
        awk -v phase="$1" -v plain="$plain" '{ print }
            $1 == phase && $NF == "each" { each = $(NF - 2) }
            END { printf "%s: %.3f plain products of %.4f ms\n", phase, each / plain, plain }'
}

solve() {
    local matrix
    matrix=$(synthetic ffs619 650000)
    timed_solve sequence 4 "$matrix" $l619 --block 8,4
}

# 100,000 rows, with two random maps in place of the last two columns.
maps() {
    local matrix rows=100000
    matrix=$(synthetic small $rows)
    "$SPMV" convert --quiet --matrix "$matrix" --format sms |
        awk -v kept=$((rows - 2)) 'NR == 1 { $2 = kept } $2 <= kept' >"$data/maps.sms"
    awk -v rows=$rows -v ell=$l500 '
        function value(  text, part) {
            text = 1 + int(2 * rand())
            for (part = 0; part < 30; part++) text = text sprintf("%05d", 1e5 * rand())
            return text
        }
        BEGIN {
            srand(1)
            print rows, 2, ell
            # The last row of the matrix repeats the first. Only if the maps do too is there a kernel.
            print first = value() " " value()
            for (row = 2; row < rows; row++) print value(), value()
            print first
        }' >"$data/maps.sm"
    timed_solve evaluation 1 "$data/maps.sms" $l500 --sm "$data/maps.sm"
}

(($#)) || set -- ffs619 ffs809 sizes shapes
for part; do
    [[ $part =~ ^(ffs619|ffs809|sizes|shapes|solve|maps)$ ]] ||
        fail "there is no part '$part': use ffs619, ffs809, sizes, shapes, solve or maps"
done
prepare
for part; do
    case $part in
        ffs619) ffs619 ;;
        ffs809) ffs809 ;;
        sizes) sizes ;;
        shapes) shapes ;;
        solve) solve ;;
        maps) maps ;;
    esac
done
