#!/usr/bin/env bash
# Builds and runs examples/adam.cpp in each of the five ways to use weft, and checks the version that each reports.
# usage: check.sh FOLDER COMPILER XSIMD_INCLUDE_DIR HANA_INCLUDE_DIR
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$1
source=$work/repository
settings=("-DCMAKE_CXX_COMPILER=$2" "-DWEFT_XSIMD_INCLUDE_DIR=$3" "-DWEFT_HANA_INCLUDE_DIR=$4" --no-warn-unused-cli)
fail() { echo "$1" >&2 && exit 1; }
in_source() { git -C "$source" -c user.name=weft -c user.email= -c commit.gpgsign=false "$@"; }
commit() { in_source commit -q --allow-empty -m "Copy the working tree" && in_source rev-parse HEAD; }
# The program $1 has to report the commit $2, and options that match the pattern $3.
expect_version() {
    [[ $("$1") == "$release|$release|$2|"*"$compiler_version"*"|c++=202002L isa_"${3-*} ]] || fail "$1 reports $("$1")"
}

rm -rf "$work"
mkdir -p "$source"/{examples,test/interop}
(cd "$root" && cp -r --parents CMakeLists.txt include tools examples/adam.cpp test/package test/interop/variants.cpp "$source")
in_source init -q -b main
in_source add .
commit >/dev/null

cmake -S "$source" -B "$work/weft" "${settings[@]}" -DWEFT_BUILD_TESTS=OFF -DWEFT_BUILD_EXAMPLES=OFF \
    "-DCMAKE_INSTALL_PREFIX=$work/prefix"
release=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$work/weft/CMakeCache.txt")
compiler_version=$("$2" -dumpversion)
installed=$(commit)
! cmake --build "$work/weft" --target test_install &>/dev/null || fail "test_install passes, though nothing is installed"
cmake --install "$work/weft" >/dev/null
cmake --build "$work/weft" --target test_install
expect_version "$work/weft/smoke/version" "$installed"

for how in add_subdirectory FetchContent; do
    cmake -S "$root/test/package" -B "$work/$how" "${settings[@]}" -DHOW=$how "-DWEFT_SOURCE=$source" \
        "-DWEFT_REPOSITORY=file://$source"
    cmake --build "$work/$how"
    "$work/$how/adam"
    expect_version "$work/$how/version" "$installed"
done
! find "$work" -path '*weft_precompiled*' -name '*.o' | grep . || fail "weft::precompiled is built, though nothing links it"

latest=$(commit)
echo >>"$source/tools/demo"
cmake --build "$work/add_subdirectory" --target version
expect_version "$work/add_subdirectory/version" "$latest-dirty"

"$2" -std=c++20 -I "$root/include" -idirafter "$3" -idirafter "$4" "$root/examples/adam.cpp" -o "$work/adam"
"$work/adam"
"$2" -std=c++20 -I "$root/include" -O1 -ffast-math -fno-exceptions "$root/test/package/version.cpp" -o "$work/version"
expect_version "$work/version" "" "* optimized fast-math no-exceptions"

# pkg-config, on a copy that has moved.
command -v pkg-config >/dev/null || fail "pkg-config is missing"
mv "$work/prefix" "$work/moved prefix"
export PKG_CONFIG_PATH="$work/moved prefix/share/pkgconfig"
pkg-config --exact-version="$release" weft
eval "flags=($(pkg-config --cflags --libs weft))"
{ cat "$root/examples/adam.cpp" && echo 'static_assert(*weft::library_version().commit);'; } >"$work/adam.cpp"
"$2" "$work/adam.cpp" "${flags[@]}" -MD -o "$work/adam"
"$work/adam"
grep -qF "$3/xsimd/xsimd.hpp" "$work/adam.d" || fail "pkg-config's flags do not lead to the xsimd in $3"
"$2" "$root/test/package/version.cpp" "${flags[@]}" -o "$work/version"
expect_version "$work/version" "$installed" "+([a-z0-9_])"
