#!/usr/bin/env bash
# Simulates a small genome and reads, indexes and aligns them, and grades the result. `make demo` runs it.
set -euo pipefail

build=$(realpath "${1:?usage: $0 BUILD_FOLDER}")
megabases=10
pairs=100000
PATH=$build:$build/scripts:$PATH
unset ALIGNER_INDEX # the demo's own index is found in its folder
mkdir -p "$build/demo"
cd "$build/demo"

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

echo "Simulating a human-like genome of $megabases Mb and $pairs pairs of 2x150 in $PWD"
mkgenome $megabases >ref.fa
mkreads ref.fa $pairs 150 r1.fq r2.fq
show aligner index ref.fa
show aligner pair r1.fq r2.fq -o out.sam

score $pairs <out.sam | tr ' ' '\n' | awk -F= '
    { value[$1] = $2 }
    END {
        printf "\nGraded against where each of the %d reads came from:\n", value["reads"]
        printf "  in their true place           %6.2f%%\n", value["correct%"]
        printf "  there with MAPQ 30 or more    %6.2f%%\n", value["q30%"]
        printf "  misplaced with that MAPQ      %6d\n", value["q30_wrong"]
        printf "  in proper pairs               %6.2f%%\n", value["proper%"]
    }'
echo "The alignments are in $PWD/out.sam"
