#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that are missing for building, for testing, or for all of CI.
set -euo pipefail

build=(build-essential libhts-dev libdeflate-dev libisal-dev zlib1g-dev)
test=(libcmocka-dev libdivsufsort-dev python3-pytest python3-pytest-xdist samtools samtools-test bcftools bwa mandoc
    tabix)
ci=(clang-22 libclang-rt-22-dev clang-format-22 clang-tidy-22 shellcheck flake8 mypy git qemu-user dwgsim picard-tools multiqc
    mosdepth subread snakemake slurmctld slurmd slurm-client munge iproute2)
case "${1:-}" in
    build) wanted=("${build[@]}") ;;
    test) wanted=("${build[@]}" "${test[@]}") ;;
    ci) wanted=("${build[@]}" "${test[@]}" "${ci[@]}") ;;
    *) echo "usage: $0 build|test|ci" >&2 && exit 2 ;;
esac

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get, so nothing is installed. It needs its equivalents of: ${wanted[*]}" >&2
    exit 0
fi

missing=()
for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

as_root=()
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
    as_root=(sudo)
fi
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get -qq update
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends install "${missing[@]}"

# These packages enable a service of their own name. The tests start their own daemons, and need none of them.
for package in "${missing[@]}"; do
    if [[ $package == @(slurmctld|slurmd|munge) ]]; then
        "${as_root[@]}" invoke-rc.d --quiet "$package" stop
        "${as_root[@]}" update-rc.d "$package" disable
    fi
done
