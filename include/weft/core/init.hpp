#pragma once

#include <cstdint>

/// The values that `program::initialize` gives a weight.
namespace weft::init {

/// Zeros, unless one of the functions below has made it.
struct rule {
    enum class kind : unsigned char { constant, uniform, normal, fan_in, key } is = kind::constant;

    // The arguments of that function, in their order.
    double first = 0;
    double second = 0;
};

/// `value`, everywhere.
constexpr rule constant(double value) { return {.is = rule::kind::constant, .first = value}; }

/// Uniform between `low` and `high`.
constexpr rule uniform(double low, double high) { return {.is = rule::kind::uniform, .first = low, .second = high}; }

/// Normal, with this mean and this standard deviation.
constexpr rule normal(double mean, double deviation) {
    return {.is = rule::kind::normal, .first = mean, .second = deviation};
}

/// Uniform within `gain / sqrt(inputs)` of 0.
constexpr rule fan_in(std::int64_t inputs, double gain = 1) {
    return {.is = rule::kind::fan_in, .first = static_cast<double>(inputs), .second = gain};
}

/// Random bits, for an integer that keys a generator.
constexpr rule key() { return {.is = rule::kind::key}; }

}  // namespace weft::init
