#pragma once

#include <bit>
#include <weft/backend/cuda/built_in.hpp>
#include <weft/backend/cuda/sort.hpp>
#include <weft/kernels/order/operations.hpp>

// Sorts all rows of a tensor at once. A word has the number of an element in its low half, and in its high half a digit
// to sort by. The stable sorts go by the halves of the element's key, and then by its row.

namespace weft::detail::gpu::inline WEFT_ISA {

/// The elements of a tensor, numbered along the sorted axis first.
template <int Rank>
struct numbered_elements {
    std::int64_t count[unsigned{Rank}];
    std::int64_t stride[unsigned{Rank}];

    static numbered_elements of(const auto& all, int axis) {
        numbered_elements made{};
        for (int a = 0; a < Rank; ++a) {
            made.count[a] = all.extent((axis + Rank - a) % Rank);
            made.stride[a] = all.stride((axis + Rank - a) % Rank);
        }
        return made;
    }

    WEFT_DEVICE std::int64_t offset(std::int64_t number) const {
        std::int64_t index[unsigned{Rank}];
        unravel<Rank>(number, count, index);
        std::int64_t total = 0;
        for (int a = 0; a < Rank; ++a) total += index[a] * stride[a];
        return total;
    }
};

/// Gives each word its digit for a round. The first round also numbers the words.
template <class T, int Rank, bool Descends>
struct digit_kernel {
    static constexpr int key_rounds = sizeof(T) > 4 ? 2 : 1;

    const T* x;
    numbered_elements<Rank> elements;
    std::uint64_t* words;
    std::int64_t count;
    int round;

    WEFT_DEVICE void run() const {
        const std::int64_t i = thread_in_grid();
        if (i >= count) return;
        const std::int64_t number = round == 0 ? i : static_cast<std::uint32_t>(words[i]);
        const std::uint64_t digit =
            round == key_rounds
                ? static_cast<std::uint64_t>(number / elements.count[0])
                : std::uint64_t{sort_key_of<Descends>(read_element(x + elements.offset(number)))} >> 32 * round;
        words[i] = digit << 32 | static_cast<std::uint64_t>(number);
    }
};

/// Stores the first values or positions of each sorted row.
template <class T, class Result, int Rank, bool GivesValues>
struct sorted_result_kernel {
    const T* x;
    numbered_elements<Rank> elements;
    Result* y;
    numbered_elements<Rank> results;
    const std::uint64_t* words;
    std::int64_t count;

    WEFT_DEVICE void run() const {
        const std::int64_t i = thread_in_grid();
        if (i >= count) return;
        const std::int64_t row_start = i / results.count[0] * elements.count[0];
        const std::int64_t number = static_cast<std::uint32_t>(words[row_start + i % results.count[0]]);
        if constexpr (GivesValues) y[results.offset(i)] = read_element(x + elements.offset(number));
        else y[results.offset(i)] = number - row_start;
    }
};

/// The accesses of the call are its result, the scratch that the CPU would use, and its operand.
template <class Op, class Result, class Scratch, class X>
    requires std::is_base_of_v<ordering_operation<Op::axis, Op::descends, Op::gives_values>, Op>
struct built_in_driver<ops::user_call<Op, ops::slots<Result>, ops::slots<Scratch>, ops::slots<X>>> {
    static std::int64_t scratch_bytes(const frame& call, const step& each) {
        return sorter::scratch_bytes(X::argument(argument_of(call, each, 2)).size());
    }

    static void launch(queue& q, const step& each) {
        const auto x = X::argument(argument_of(q, each, 2));
        const auto y = Result::template result<write_mode, ~0U>(argument_of(q, each, 0));
        if (y.size() == 0 && !q.only_loads) return;
        if (x.size() > std::int64_t{1} << 32 && !q.failed())
            q.complaint << Op::name << " takes at most 2^32 elements on a device";
        const auto elements = numbered_elements<X::rank>::of(x, Op::axis);
        const std::int64_t last_row = x.size() / greater_of<std::int64_t>(elements.count[0], 1) - 1;
        sorter words(q.scratch, x.size());
        for (int round = 0; round < digits::key_rounds + (last_row > 0 ? 1 : 0); ++round) {
            q.launch(
                digits{.x = x.data(), .elements = elements, .words = words.data(), .count = x.size(), .round = round},
                pieces(x.size(), block_size));
            const auto width = round == digits::key_rounds
                                   ? static_cast<int>(std::bit_width(static_cast<std::uint64_t>(last_row)))
                                   : lesser(8 * int{sizeof(T)}, 32);
            if (!q.only_loads) words.sort(q, 32, 32 + width);
        }
        if (q.only_loads) sorter::load_kernels(q);
        q.launch(
            sorted_result_kernel<T, typename Result::element, X::rank, Op::gives_values>{
                .x = x.data(),
                .elements = elements,
                .y = y.data(mode::write{}),
                .results = numbered_elements<X::rank>::of(y, Op::axis),
                .words = words.data(),
                .count = y.size()},
            pieces(y.size(), block_size));
    }

private:
    using T = typename X::element;
    using sorter = sorted_words<deferred<std::uint64_t, T>>;
    using digits = digit_kernel<T, X::rank, Op::descends>;
};

}  // namespace weft::detail::gpu::inline WEFT_ISA
