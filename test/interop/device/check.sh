#!/usr/bin/env bash
# Installs weft, builds this folder's project against it with nvcc, and runs its callers.
# usage: check.sh FOLDER [INCLUDE_FOLDER...]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$1
skip() { echo "skipped: the exports to C and Fortran need $1" && exit 0; }
command -v cmake >/dev/null || skip CMake
settings=("-DCMAKE_INCLUDE_PATH=$(IFS=';' && echo "${*:2}")" --no-warn-unused-cli --log-level=WARNING)
rm -rf "$work"
mkdir -p "$work"

if ! cmake -S "$here/../../.." -B "$work/weft" "${settings[@]}" -DWEFT_BUILD_TESTS=OFF -DWEFT_BUILD_EXAMPLES=OFF \
    >"$work/log" 2>&1; then
    ! grep -q libxsimd-dev "$work/log" || skip "xsimd, as every CMake project with weft does"
    cat "$work/log" >&2 && exit 1
fi
cmake --install "$work/weft" --prefix "$work/prefix" >/dev/null
cmake -S "$here" -B "$work/solver" "${settings[@]}" "-DCMAKE_PREFIX_PATH=$work/prefix" >/dev/null
cmake --build "$work/solver" --verbose >"$work/log" 2>&1 || { cat "$work/log" >&2 && exit 1; }
grep -q 'compute_80.*graphs\.cu' "$work/log" || { echo "CUDA_ARCHITECTURES does not reach nvcc." >&2 && exit 1; }

"$work/solver/from_c"
[[ -x $work/solver/from_fortran ]] || skip "a Fortran compiler"
"$work/solver/from_fortran"
