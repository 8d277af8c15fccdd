#!/usr/bin/env bash
# Uses each of CMake's presets, on a copy of the sources.
# usage: presets.sh FOLDER COMPILER XSIMD_INCLUDE_DIR HANA_INCLUDE_DIR
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
settings=("-DCMAKE_CXX_COMPILER=$2" "-DWEFT_XSIMD_INCLUDE_DIR=$3" "-DWEFT_HANA_INCLUDE_DIR=$4" "-DCMAKE_INSTALL_PREFIX=$1/prefix")
fail() { echo "$1" >&2 && exit 1; }
rm -rf "$1"
mkdir -p "$1"
cd "$1"
cp "$root"/{CMakeLists.txt,CMakePresets.json} .
ln -s "$root"/{bench,examples,test} .
cp -r "$root"/{include,tools} .

for preset in default debug release install; do
    cmake --preset $preset "${settings[@]}" >/dev/null
done

cmake --build --preset default --target package.policies
ctest --preset default -R package.policies
! ctest --preset default -R no.such.test &>/dev/null || fail "the tests pass, though none has run"

cmake --build --preset debug --target adam
ctest --preset debug -R examples.adam
grep -qaF .debug_info build/debug/examples/adam || fail "the debug build has no symbols"

grep -q -- '-O3 .*adam.cpp' build/release/compile_commands.json || fail "the release build is not optimised"
cmake --build --preset release --target help >/dev/null

cmake --build --preset install >/dev/null
ls prefix/include/weft/weft.hpp prefix/share/pkgconfig/weft.pc prefix/share/cmake/weft/weft-config.cmake
