#!/usr/bin/env bash
# Checks that weft::precompiled is used, that it changes no bit, and that a file with other flags does not get it.
# usage: check.sh FOLDER COMPILER XSIMD_INCLUDE_DIR HANA_INCLUDE_DIR
set -euo pipefail
root=$(cd "$(dirname "$0")/../../.." && pwd)
work=$1
settings=("-DCMAKE_CXX_COMPILER=$2" "-DWEFT_XSIMD_INCLUDE_DIR=$3" "-DWEFT_HANA_INCLUDE_DIR=$4")
build="$work/a consumer"
fail() { echo "$1" >&2 && exit 1; }
rm -rf "$work"

cmake -S "$root" -B "$work/weft" "${settings[@]}" -DWEFT_BUILD_TESTS=OFF -DWEFT_BUILD_EXAMPLES=OFF
cmake --install "$work/weft" --prefix "$work/prefix" >/dev/null
cmake -S "$root/test/package/precompiled" -B "$build" "${settings[@]}" "-DWEFT_SOURCE=$root" \
    "-DCMAKE_PREFIX_PATH=$work/prefix"
cmake --build "$build"

"$build/header_only" >"$work/header_only.txt"
"$build/precompiled" >"$work/precompiled.txt"
diff "$work/header_only.txt" "$work/precompiled.txt"

borrowed() { find "$build/CMakeFiles/$1.dir" -name '*.o' -exec nm -Cu {} +; }
names=$(borrowed with_library)
for name in binding::check run_reduction 'run_product<float,' 'run_product<double,' 'convolve<float>' pack_directly; do
    [[ $names == *"$name"* ]] || fail "$name does not come from the library"
done

cmake --build "$build" --target with_DHARMLESS
others=(with_ffast_math with_fno_exceptions with_fsanitize_address)
[[ $(uname -m) != x86_64 ]] || others+=(with_march_x86_64)
for other in "${others[@]}"; do
    ! output=$(cmake --build "$build" --target "$other" 2>&1) || fail "$other gets the precompiled header"
    grep -E 'error: .*(\.gch|PCH|AST file|precompiled)' <<<"$output" || fail "$output"
done

if [[ $("$2" --version) != *clang* ]]; then
    cmake --build "$build" --target other_flags
    "$build/other_flags"
    [[ $(borrowed other_flags) != *weft::* ]] || fail "a file with other flags calls the library"
fi
