#pragma once

#include <tuple>
#include <utility>
#include <weft/cuda/cudnn_library.hpp>
#include <weft/kernels/conv/facts.hpp>
#include <weft/kernels/conv/implicit_products.hpp>
#include <weft/ops/region_call.hpp>

namespace weft::detail::gpu::inline WEFT_ISA {

/// Gives a region's tensors back their axes of extent 1, and convolves them as the `Call` in it does.
template <class Call>
struct region_convolution;

template <class Op, class Result, class Scratch, class... Arguments>
struct region_convolution<ops::user_call<Op, ops::slots<Result>, Scratch, ops::slots<Arguments...>>> {
    template <class Mode, class Queue, class Sink, class... Operands>
    static void launch(Queue& q, const Sink& output, const Operands&... operands) {
        const auto y = Result::template result<Mode::value, ~0U>(located_at(output.data(Mode{}), output));
        const auto element = Op::element_formula(y, Arguments::argument(located_at(operands.data(), operands))...);
        if (!q.convolve(q, y, element)) launch_formula(q, y, element);
    }
};

}  // namespace weft::detail::gpu::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// An option beside `on_cuda` that runs convolutions, their transposes and their gradients through cuDNN.
struct with_cudnn {
    static constexpr const char* name = "cuDNN";
    static constexpr bool takes_calls = true;
    static constexpr bool has_window_products = true;  ///< for what cuDNN leaves to the plain kernels
    static constexpr std::int64_t copy_alignment = detail::gpu::cudnn_alignment;
    using modes = mode_list<mode::write, mode::add_to>;
    using library = detail::gpu::cudnn_library;

    static constexpr bool takes(ir::call n) {
        return detail::has_facts<detail::convolution_facts>(*detail::handles::record(n).op);
    }

    template <class Queue, class Region, class Mode, class T, int Rank, class Inputs>
    static void launch(Queue& q, Region, const std::tuple<sink<Mode, T, Rank>>& outputs, const Inputs& inputs) {
        launch_on<Region, Mode>(q, std::get<0>(outputs), inputs,
                                std::make_integer_sequence<int, call_in<Region>().arity>{});
    }

private:
    template <class Region>
    static constexpr detail::node call_in() {
        return detail::handles::record(Region::graph.output(0).operand(0));
    }

    template <class Region, class Mode, class Queue, class Sink, class Inputs, int... Ks>
    static void launch_on(Queue& q, const Sink& output, const Inputs& inputs, std::integer_sequence<int, Ks...>) {
        constexpr detail::node call = call_in<Region>();
        detail::gpu::region_convolution<detail::described_t<call.op>>::template launch<Mode>(
            q, output, std::get<Region::graph.output(0).operand(0).operand(Ks).id()>(inputs)...);
    }
};

}  // namespace weft::inline WEFT_ISA
