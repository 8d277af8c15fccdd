#pragma once

// What most unoptimised tests would each compile again. Their precompiled header ends with this file, and the library
// that comes with it has instances.cpp. `INSTANCE` is `template` there, and `extern template` here.

#include <harness/arrays.hpp>

#define WEFT_TEST_INSTANCES(INSTANCE) \
    INSTANCE std::vector<harness::array> harness::random_arguments<>(const weft::detail::graph&, const dim_values&, \
                                                                     bool, std::mt19937&); \
    INSTANCE std::string harness::difference<>(const std::vector<array>&, const std::vector<array>&);

WEFT_TEST_INSTANCES(extern template)
