#!/usr/bin/env bash
# The figures of docs/clusters.md that need 16 cores. Every rank runs on this machine's CPU.
#
#   bench/cluster.sh rate MATRIX           four ranks against four independent runs
#   bench/cluster.sh process MATRIX M,N    the peak memory of one process
#   bench/cluster.sh split MATRIX M,N      that of each of four ranks that split the matrix
#
# $SPMV is the command, built with the feature mpi. It needs Linux and Open MPI. The runs are cut
# short, so their results are vouched for by the solver's running checks alone.
set -euo pipefail

ell=109378681671075297195692480234213908123642560192251038455204252439
solve=("${SPMV:-spmv}" solve --backend cpu --ell "$ell" --matrix "${2:?give rate, process or split, and a matrix}")
mpirun=(mpirun --mca pml ob1 --mca btl 'self,vader' --mca oob_tcp_if_include lo -n 4)
work=$(mktemp -d)
launched=()
stop() {
    ((${#launched[@]} == 0)) || kill "${launched[@]}" 2>/dev/null || true
    wait
    launched=()
}
trap 'stop; rm -rf "$work"' EXIT

# Starts a command, with the time before each line of its notes in the file $1.
start() {
    : >"$work/$1"
    "${@:2}" </dev/null >/dev/null 2> >(
        while IFS= read -r line; do echo "$EPOCHREALTIME $line"; done >>"$work/$1"
    ) &
    launched+=($!)
}

# Waits until the file $1 has a line that matches $2.
await() {
    until grep -qE "$2" "$work/$1"; do
        kill -0 "${launched[@]}" 2>/dev/null || { cat "$work/$1" >&2; exit 1; }
        sleep 0.1
    done
    if grep 'failed its check' "$work/$1" >&2; then exit 1; fi
}

# Products per second between the first and the third line of progress.
rate() {
    awk '/sequence: [0-9]+\// { time[++n] = $1; done[n] = $3 + 0 }
        END { printf "%.1f\n", (done[3] - done[1]) / (time[3] - time[1]) }' "$work/$1"
}

# Prints the peak of each of the processes $2... since its start, and through one check of the sequence.
peaks() {
    local pid
    local -A before
    peak() { awk '/^VmHWM/ { printf "%.0f", $2 * 1024e-6 }' "/proc/$1/status"; }
    await "$1" 'sequence: [0-9]+/'
    for pid in "${@:2}"; do
        before[$pid]=$(peak "$pid")
        echo 5 >"/proc/$pid/clear_refs"
    done
    await "$1" 'sequence: (2[6-9][0-9]|[3-9][0-9]{2}|[0-9]{4,})/'
    for pid in "${@:2}"; do
        echo "$1: ${before[$pid]} MB while loading, $(peak "$pid") MB in the sequence"
    done
}

case $1 in
rate)
    for run in 0 1 2 3; do
        start "alone$run" taskset -c "$((4 * run))-$((4 * run + 3))" "${solve[@]}" --block 8,1
    done
    for run in 0 1 2 3; do await "alone$run" 'sequence: .* in ([7-9]|[0-9]{2}) s'; done
    stop
    for run in 0 1 2 3; do echo "independent run $run: $(rate "alone$run") products/s"; done
    start ranks "${mpirun[@]}" --map-by slot:pe=4 "${solve[@]}" --block 8,4
    await ranks 'sequence: .* in ([7-9]|[0-9]{2}) s'
    echo "each of four ranks: $(rate ranks) products/s"
    ;;
process)
    start process "${solve[@]}" --block "${3:?give the blocks}"
    peaks process "${launched[0]}"
    ;;
split)
    solve+=(--block "${3:?give the blocks}")
    # shellcheck disable=SC2016 # Each rank expands its own number.
    start rank "${mpirun[@]}" --oversubscribe --bind-to none \
        sh -c 'echo $$ >"$0/pid$OMPI_COMM_WORLD_RANK"; exec "$@"' "$work" "${solve[@]}" --split 4
    await rank 'ranks, in groups'
    mapfile -t ranks < <(cat "$work"/pid?)
    peaks rank "${ranks[@]}"
    ;;
*)
    echo "$0: give rate, process or split" >&2
    exit 2
    ;;
esac
