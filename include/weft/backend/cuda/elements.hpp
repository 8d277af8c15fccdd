#pragma once

#include <weft/backend/cuda/body.hpp>
#include <weft/backend/cuda/queue.hpp>
#include <weft/backend/cuda/window_launch.hpp>
#include <weft/core/sink.hpp>

// Kernels that give each element a thread or a block: copies, and the formulas of convolution, pooling and random
// numbers. A convolution comes here only if it is too thin for implicit products, or too large.

namespace weft::detail::gpu::inline WEFT_ISA {

template <class Sink, class Formula>
struct formula_kernel {
    static constexpr int rank = Sink::rank;
    static constexpr bool is_shared = requires { &Formula::part; };
    static constexpr unsigned shared_bytes = is_shared ? block_size * sizeof(double) : 0;

    Sink y;
    Formula element;

    WEFT_DEVICE void run() const { store(std::make_integer_sequence<int, rank>{}); }

private:
    template <int... Axes>
    WEFT_DEVICE void store(std::integer_sequence<int, Axes...>) const {
        const std::int64_t position = is_shared ? blockIdx.x : thread_in_grid();
        if (position >= y.size()) return;
        const std::int64_t count[] = {y.extent(rank - 1 - Axes)..., 0};
        std::int64_t reversed[unsigned{rank} + 1];
        unravel<rank>(position, count, reversed);
        const std::int64_t index[] = {reversed[rank - 1 - Axes]..., 0};
        if constexpr (is_shared) {
            running_total<double, ops::sum> total{{element.part(index, thread_in_block(), block_size)}};
            thread_group{.shift = 0, .width = block_bits}.combine(total);
            if (thread_in_block() == 0) y(index[Axes]...) = static_cast<typename Sink::value_type>(total.found.value);
        } else {
            y(index[Axes]...) = element(index);
        }
    }
};

template <class Sink, class Formula>
void launch_formula(queue& q, const Sink& y, const Formula& element) {
    using kernel = formula_kernel<Sink, Formula>;
    if constexpr (is_implicit_product<Formula, Sink>)
        if (launch_as_products(q, y, element)) return;
    q.launch(kernel{y, element}, kernel::is_shared ? y.size() : pieces(y.size(), block_size));
}

/// Gives each of a library kernel's items a thread.
template <class Items>
struct item_kernel {
    Items items;

    WEFT_DEVICE void run() const {
        if (thread_in_grid() < items.size()) items(thread_in_grid());
    }
};

template <class Items>
void launch_items(queue& q, const Items& items) {
    q.launch(item_kernel<Items>{items}, pieces(items.size(), block_size));
}

/// Without a source it stores zeros.
template <class Word>
struct copy_kernel {
    route<max_rank> to;
    route<max_rank> from;
    std::int64_t count[max_rank];
    std::int64_t elements;

    WEFT_DEVICE void run() const {
        if (thread_in_grid() >= elements) return;
        std::int64_t index[max_rank];
        unravel<max_rank>(thread_in_grid(), count, index);
        to.at<Word>(to.offset(index)) = from.origin != nullptr ? from.load<Word>(from.offset(index)) : Word{};
    }
};

template <class Word>
void launch_copy(queue& q, const box& size, const location& to, const location& from) {
    int order[max_rank];
    copy_kernel<Word> kernel{};
    kernel.elements = size.elements();
    list_axes_from_last(size, order, kernel.count);
    kernel.to = route_of<max_rank>(to, order);
    kernel.from = route_of<max_rank>(from, order);
    q.launch(kernel, pieces(kernel.elements, block_size));
}

/// It is a template so that only the plans that copy compile those kernels.
template <class Queue>
void copy_box(Queue& q, const box& size, element_type type, const location& to, const location& from) {
    if (type == type_of<bool>) return launch_copy<deferred<bool, Queue>>(q, size, to, from);
    with_word(size_of(type), [&]<class Word>(Word) { launch_copy<Word>(q, size, to, from); });
}

/// Carries single values to the device in its arguments, so the host may change them as soon as it is launched.
template <int Count>
struct cells_kernel {
    bits* cells;
    int count;
    bits values[unsigned{Count}];

    WEFT_DEVICE void run() const {
        if (thread_in_block() < count) cells[thread_in_block()] = values[thread_in_block()];
    }
};

/// Writes the cells from `begin` up to `end`.
template <int Most>
void launch_cells(queue& q, int end, int begin = 0) {
    for (int first = begin; first < end; first += Most) {
        cells_kernel<Most> kernel{.cells = q.cells + first, .count = lesser(end - first, Most), .values = {}};
        for (int i = 0; i < kernel.count; ++i) kernel.values[i] = q.cells_on_host[first + i];
        q.launch(kernel, 1);
    }
}

}  // namespace weft::detail::gpu::inline WEFT_ISA
