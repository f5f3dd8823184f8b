#!/usr/bin/env bash
# conda-build runs this with its compilers and their flags in the environment.
set -euo pipefail

NVCC=nvcc make -j"$CPU_COUNT" install PREFIX="$PREFIX"
