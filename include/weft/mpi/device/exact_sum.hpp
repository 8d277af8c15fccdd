#pragma once

#include <weft/mpi/device/collectives.hpp>
#include <weft/mpi/exact_sum.hpp>

// The device form of `exact_sum`. The digits are integers, so atomic sums give the same ones in any order.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class T>
struct digits_kernel {
    static constexpr int words = digit_count + 3;
    static constexpr unsigned shared_bytes = words * sizeof(std::int64_t);

    /// Enough to fill the device. A block adds to a digit once, so these cannot overflow it.
    static constexpr std::int64_t most_blocks = 1024;

    route<max_rank> x;
    std::int64_t count[max_rank];
    std::int64_t elements;
    std::int64_t threads;
    route<max_rank> digits;  ///< they start as 0

    /// A thread adds in registers for as long as its terms have one digit.
    WEFT_DEVICE void run() const {
        std::int64_t* const of_block = shared_memory;
        const int self = thread_in_block();
        if (self < words) of_block[self] = 0;
        __syncthreads();
        exact_term own{.digit = 0, .value = 0};
        for (std::int64_t position = thread_in_grid(); position < elements; position += threads) {
            std::int64_t index[max_rank];
            unravel<max_rank>(position, count, index);
            const exact_term next = exact_term_of(static_cast<double>(x.load<T>(x.offset(index))));
            if (next.value == 0) continue;
            if (next.digit != own.digit) {
                spread(own, of_block);
                own = {.digit = next.digit, .value = 0};
            }
            own.value += next.value;
        }
        spread(own, of_block);
        __syncthreads();
        if (self == 0) carry_digits(of_block);
        __syncthreads();
        if (self < words) add(&digits.at<std::int64_t>(self * digits.stride[0]), of_block[self]);
    }

private:
    WEFT_DEVICE static void add(std::int64_t* total, std::int64_t value) {
        if (value != 0) atomicAdd(reinterpret_cast<unsigned long long*>(total), static_cast<unsigned long long>(value));
    }

    WEFT_DEVICE static void spread(const exact_term& own, std::int64_t* totals) {
        add(totals + own.digit, static_cast<std::int64_t>(own.value & 0xffffffff));
        add(totals + own.digit + 1, static_cast<std::int64_t>(own.value >> 32 & 0xffffffff));
        add(totals + own.digit + 2, static_cast<std::int64_t>(own.value >> 64));
    }
};

template <class Result, class Argument>
struct device_call<ops::user_call<to_digits_op, ops::slots<Result>, ops::slots<>, ops::slots<Argument>>> {
    static constexpr bool exists = true;

    template <class, store_mode>
    static void enqueue(queue& q, located* places) {
        const auto x = Argument::argument(places[1]);
        using T = typename decltype(x)::value_type;
        using word = deferred<std::int64_t, T>;
        located all{.origin = places[1].origin, .extent = {}, .stride = {}};
        for (int a = 0; a < x.rank; ++a) {
            all.extent[a] = x.extent(a);
            all.stride[a] = x.stride(a);
        }
        digits_kernel<T> kernel{};
        kernel.x = route_through<T>(all, x.rank);
        kernel.elements = count_through(all, x.rank, kernel.count);
        kernel.digits = route_through<word>(places[0], 1);
        const std::int64_t blocks = lesser(pieces(kernel.elements, block_size), kernel.most_blocks);
        kernel.threads = blocks * block_size;
        launch_between<copy_kernel<word>, word>(q, 1, places[0], located{});
        q.launch(kernel, blocks);
    }
};

/// The host has just waited for the all-reduce of the digits, and rounds them as it does its own.
template <class T, class Result, class Argument>
struct device_call<ops::user_call<from_digits_op<T>, ops::slots<Result>, ops::slots<>, ops::slots<Argument>>>
    : communicating_call {
    template <class, store_mode>
    static void enqueue(queue& q, located* places) {
        std::int64_t digits[digit_count + 3] = {};  // they lie packed, in their message
        if (!q.only_loads) q.fetch(digits, places[1].origin, sizeof digits);
        store_value(q, places[0], from_digits_op<T>::rounded([&](int i) { return digits[i]; }));
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
