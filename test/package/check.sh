#!/usr/bin/env bash
# Builds and runs examples/adam.cpp in each of the four ways to use weft.
# usage: check.sh FOLDER COMPILER XSIMD_INCLUDE_DIR HANA_INCLUDE_DIR
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$1
settings=("-DCMAKE_CXX_COMPILER=$2" "-DWEFT_XSIMD_INCLUDE_DIR=$3" "-DWEFT_HANA_INCLUDE_DIR=$4" --no-warn-unused-cli)
rm -rf "$work"
mkdir -p "$work/repository"

cmake -S "$root" -B "$work/weft" "${settings[@]}" -DWEFT_BUILD_TESTS=OFF -DWEFT_BUILD_EXAMPLES=OFF
cmake --install "$work/weft" --prefix "$work/prefix" >/dev/null

cp -r "$root"/{CMakeLists.txt,include,tools} "$work/repository"
git -C "$work/repository" init -q -b main
git -C "$work/repository" add .
git -C "$work/repository" -c user.name=weft -c user.email= -c commit.gpgsign=false commit -qm "Copy the working tree"

for how in find_package add_subdirectory FetchContent; do
    cmake -S "$root/test/package" -B "$work/$how" "${settings[@]}" -DHOW=$how "-DWEFT_SOURCE=$root" \
        "-DCMAKE_PREFIX_PATH=$work/prefix" "-DWEFT_REPOSITORY=file://$work/repository"
    cmake --build "$work/$how"
    "$work/$how/adam"
    if find "$work/$how" -path '*weft_precompiled*' -name '*.o' | grep .; then
        echo "weft::precompiled is built, though nothing links it" >&2
        exit 1
    fi
done

"$2" -std=c++20 -I "$root/include" -idirafter "$3" -idirafter "$4" "$root/examples/adam.cpp" -o "$work/adam"
"$work/adam"
