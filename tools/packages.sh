# shellcheck shell=bash
# Sourced by the scripts that set a machine up. Plain CMake never installs anything.

# Installs those of the named Debian packages that are missing, and says so. Fails if it cannot.
install_missing() {
    local package missing=() as_root=()
    command -v dpkg-query >/dev/null || return 0
    for package; do
        [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing the missing packages: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null && return 0
    echo "Could not install: ${missing[*]}" >&2
    return 1
}

# What every program of this project needs. Headers that were installed by other means may serve, so CMake decides.
install_toolchain() {
    install_missing g++ cmake ninja-build libboost-dev libxsimd-dev zlib1g-dev "$@" || true
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || { echo "$output" >&2 && return 1; }
}

# Prints the usage $1 and exits: with 0 if the argument $2 asks for help, and else as an error.
exit_with_usage() {
    if [[ ${2-} == -h || ${2-} == --help ]]; then
        echo "usage: $1"
        exit 0
    fi
    echo "usage: $1" >&2
    exit 2
}

# Builds the example $2 of the checkout at $1, as build/demo/examples/$2.
build_example() {
    echo "Building examples/$2" >&2
    quietly cmake -S "$1" -B "$1/build/demo" -G Ninja -DWEFT_BUILD_TESTS=OFF
    quietly cmake --build "$1/build/demo" --target "$2"
}

# Whether a Python has what the ONNX half of weft-import needs.
has_import_packages() {
    "$1" -c 'import numpy, onnx, safetensors, sys; sys.exit(onnx.defs.onnx_opset_version() < 24)' 2>/dev/null
}

# Gives the checkout at $1 a Python with the packages of weft-import and of its tests, in build/dependencies/import.
set_up_import_python() {
    local python=$1/build/dependencies/import wanted=$1/tools/import/requirements.txt
    ! cmp -s "$wanted" "$python/installed.txt" || return 0
    install_missing python3-venv python3-dev || true
    echo "Installing the Python packages of weft-import into $python"
    python3 -m venv "$python" && quietly "$python/bin/pip" install -r "$wanted" && cp "$wanted" "$python/installed.txt"
}

# Gives the checkout at $1 a Python with NumPy and safetensors, in build/dependencies/numpy.
set_up_numpy_python() {
    local python=$1/build/dependencies/numpy
    ! "$python/bin/python" -c 'import numpy, safetensors' 2>/dev/null || return 0
    install_missing python3-venv || true
    echo "Installing NumPy and safetensors into $python"
    python3 -m venv "$python" && quietly "$python/bin/pip" install numpy==2.4.6 safetensors==0.8.0
}
