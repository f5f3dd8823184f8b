#!/usr/bin/env bash
# Runs every format and static check, and fails if any does. `make lint` runs it; NVCC names the compiler, if any.
# shellcheck disable=SC2317 # `check` calls functions by name, which shellcheck takes for dead code
set -uo pipefail
cd "$(dirname "$0")/.." || exit

status=0
cores=$(nproc)

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

# check NAME COMMAND...
check() {
    local started=$SECONDS verdict=passed
    "${@:2}" || { verdict=failed && status=1; }
    echo "lint: $1 $verdict in $((SECONDS - started)) s"
}

# The flags after the file list are the compiler's. clang-tidy counts the system headers' warnings aloud.
tidy() {
    xargs -0 -r -P "$cores" -I '{}' clang-tidy-22 --quiet '{}' -- -Iinclude -Isrc "$@" 2> >(grep -v ' generated' >&2)
}

cuda_root() {
    "$NVCC" --dryrun -c -x cu /dev/null 2>&1 | sed -n 's/^#\$ TOP=//p'
}

# The rules' commands, with a word in place of each {field}.
workflow_shell() {
    sed -n '/"""/,/"""/{/"""/d; s/{[^}]*}/.\/field/g; p}' scripts/workflow/Snakefile | shellcheck --shell=bash -
}

check clang-format xargs -0 clang-format-22 --dry-run -Werror < <(files '*.c' '*.h' '*.cu' '*.cuh')
check shellcheck xargs -0 shellcheck < <(files '*.sh' .ci/run)
check flake8 xargs -0 flake8 < <(files '*.py')
check "shellcheck (workflow)" workflow_shell
check mypy xargs -0 mypy --cache-dir=/dev/null < <(files 'scripts/*.py')
check "clang-tidy (C)" tidy -std=c11 -D_GNU_SOURCE -DVECTOR_SET=portable -DWITH_CUDA < <(files '*.c')
if [[ -n ${NVCC:-} ]]; then
    root=$(cuda_root)
    check "clang-tidy (CUDA)" tidy -std=c++17 --cuda-path="$root" --cuda-host-only --cuda-gpu-arch=sm_90 \
        -Wno-unknown-cuda-version -isystem "$root/include/cccl" < <(files '*.cu')
else
    echo "lint: clang-tidy (CUDA) skipped: nvcc was not found"
fi
exit $status
