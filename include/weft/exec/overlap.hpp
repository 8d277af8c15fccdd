#pragma once

#include <weft/backend/frame.hpp>

// Whether strided arrays share a byte. It is exact, so interleaved fields and neighbouring blocks of one array pass.

namespace weft::detail::inline WEFT_ISA {

/// The bytes of an array that is not empty, with its strides made positive.
struct footprint {
    address low;
    address end;
    int size;  ///< of an element
    int rank;
    std::int64_t stride[max_rank];
    std::int64_t last[max_rank];  ///< the greatest index, which is at least 1
};

enum class sharing : unsigned char { no, yes, undecided };

/// Decides whether a number is a sum of bounded multiples of some strides. That is hard in general, so the search has
/// a budget. For strides that nest, as those of any slice of one array do, it takes a few steps.
class stride_equation {
public:
    WEFT_ONCE void add(std::int64_t stride, std::int64_t last) {
        int at = 0;
        while (at < count_ && stride_[at] > stride) ++at;
        if (stride == 0) return;
        if (at < count_ && stride_[at] == stride) {
            last_[at] += last;
            return;
        }
        for (int i = count_++; i > at; --i) {
            stride_[i] = stride_[i - 1];
            last_[i] = last_[i - 1];
        }
        stride_[at] = stride;
        last_[at] = last;
    }

    /// Whether the sum can be any number from `low` to `high`.
    WEFT_ONCE sharing reaches(std::int64_t low, std::int64_t high) {
        reach_[count_] = divisor_[count_] = 0;
        for (int i = count_ - 1; i >= 0; --i) {
            reach_[i] = reach_[i + 1] + stride_[i] * last_[i];
            divisor_[i] = common_divisor(divisor_[i + 1], stride_[i]);
        }
        for (; low <= high; ++low)
            if (search(0, low)) return budget_ < 0 ? sharing::undecided : sharing::yes;
        return sharing::no;
    }

private:
    static constexpr int capacity = 2 * max_rank + 1;

    WEFT_ONCE bool search(int i, std::int64_t target) {
        if (target == 0 || --budget_ < 0) return true;
        if (target < 0 || target > reach_[i] || target % divisor_[i] != 0) return false;
        const std::int64_t most = lesser(last_[i], target / stride_[i]);
        for (std::int64_t times = most; times >= 0 && target - times * stride_[i] <= reach_[i + 1]; --times)
            if (search(i + 1, target - times * stride_[i])) return true;
        return false;
    }

    int count_ = 0;
    std::int64_t budget_ = 10'000'000;
    std::int64_t stride_[capacity]{};  ///< descending
    std::int64_t last_[capacity]{};
    std::int64_t reach_[capacity]{};    ///< the greatest sum of the terms from here on
    std::int64_t divisor_[capacity]{};  ///< of every such sum
};

__attribute__((noinline)) inline sharing overlap(const footprint& a, const footprint& b) {
    if (a.end <= b.low || b.end <= a.low) return sharing::no;
    // Counting b's indices from its far end makes every term positive.
    stride_equation equation;
    for (int axis = 0; axis < a.rank; ++axis) equation.add(a.stride[axis], a.last[axis]);
    for (int axis = 0; axis < b.rank; ++axis) equation.add(b.stride[axis], b.last[axis]);
    const std::int64_t distance = b.end - b.size - a.low;
    return equation.reaches(distance - a.size + 1, distance + b.size - 1);
}

/// Whether two indices lead to one element.
inline sharing overlap_within(const footprint& a) {
    if (a.rank == 1) return a.stride[0] == 0 ? sharing::yes : sharing::no;
    if (a.rank == 2 && a.stride[1] > 0 && a.stride[0] > a.stride[1] * a.last[1]) return sharing::no;
    // Axis `first` is the first on which the indices differ, by at least 1. On later ones they differ in either
    // direction.
    for (int first = 0; first < a.rank; ++first) {
        stride_equation equation;
        equation.add(a.stride[first], a.last[first] - 1);
        std::int64_t target = -a.stride[first];
        for (int axis = first + 1; axis < a.rank; ++axis) {
            equation.add(a.stride[axis], 2 * a.last[axis]);
            target += a.stride[axis] * a.last[axis];
        }
        if (const sharing answer = equation.reaches(target, target); answer != sharing::no) return answer;
    }
    return sharing::no;
}

}  // namespace weft::detail::inline WEFT_ISA
