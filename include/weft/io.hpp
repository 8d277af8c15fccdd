#pragma once

// Reading and writing safetensors and .npy files. It needs POSIX and <nlohmann/json.hpp>.

#include <weft/npy.hpp>

WEFT_BEGIN_HEADER

#include <weft/io/safetensors.hpp>

WEFT_END_HEADER
