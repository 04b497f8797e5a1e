#!/usr/bin/env bash
# Times the reading of a matrix in each format, at two sizes, beside `wc -w` on the same file.
# bench/read.sh [ROWS [THREADS]]     SPMV names the command. Needs GNU time.
set -euo pipefail

spmv=${SPMV:-spmv} rows=${1:-200000} threads=${2:-2}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# Prints the seconds, the CPU seconds and the peak MB of the fastest of three runs.
measure() {
    for _ in 1 2 3; do
        start=$EPOCHREALTIME
        command time --format '%U %S %M' --output "$folder/time" "$@" >"$folder/output"
        echo "$start $EPOCHREALTIME $(<"$folder/time")"
    done | awk '{ print $2 - $1, $3 + $4, $5 / 1000 }' | sort -g | sed -n 1p
}

export LC_ALL=C
echo '| rows | format | MB | seconds | MB/s | MB per CPU second | against wc -w | peak MB |'
echo '|---|---|---|---|---|---|---|---|'
for size in $((rows / 10)) "$rows"; do
    "$spmv" generate --quiet --rows "$size" --output "$folder/a.bin"
    "$spmv" info --quiet --json --matrix "$folder/a.bin" --output "$folder/expected"
    for format in cado-binary cado-text matrix-market sms; do
        "$spmv" convert --quiet --matrix "$folder/a.bin" --format "$format" >"$folder/file"
        baseline=$(measure wc -w "$folder/file")
        ours=$(measure "$spmv" info --quiet --json --threads "$threads" --matrix "$folder/file")
        cmp "$folder/output" "$folder/expected"
        echo "$size $format $(wc -c <"$folder/file") $ours $baseline" | awk '{
            mb = $3 / 1e6
            printf "| %d | %s | %.0f | %.3f | %.0f | %.0f | %.1fx | %.0f |\n",
                $1, $2, mb, $4, mb / $4, mb / ($5 + 0.001), $7 / $4, $6
        }'
    done
done
