#pragma once

#include <string_view>
#include <weft/debug/format.hpp>
#include <weft/exec/debugging.hpp>
#include <weft/expr/opaque.hpp>

namespace weft::detail {

/// Prints its first operand, a `Slot`. Its second says where its label starts in the graph's lists.
template <class Slot>
struct print_op : ops::opaque {
    static constexpr const char* name = "debug::print";
    static constexpr kernel_traits kernel{.modes = write_mode,
                                          .has_effect = true,
                                          .is_repeatable = true,
                                          .prints = true,
                                          .takes_complex = true,
                                          .interleaved_operands = Slot::is_complex ? 1U : 0U};

    template <class>
    static void invoke(const located* places, const std::int64_t*, const team& threads) {
        const int* letter = threads.site->lists + *static_cast<const std::int64_t*>(places[1].origin);
        std::string line;
        for (; *letter != 0; ++letter) line += static_cast<char>(*letter);
        line += " = ";
        append_elements(line, Slot::argument(places[0]));
        line += '\n';
        if (const text_output& to = *threads.output; to.write != nullptr) return to.write(to.stream, line.c_str());
        std::fputs(line.c_str(), stdout);
        std::fflush(stdout);
    }
};

}  // namespace weft::detail

namespace weft::debug {

/// Prints the line `label = x` each time that a call gets here, and returns `x`. A derivative does not print it again.
template <detail::tensor_like X>
constexpr auto print(std::string_view label, X x) {
    using namespace detail;
    tracer& t = enter(x);
    if constexpr (shape_of<X>::known) {
        const int operands[] = {x.node(), t.scalar(t.g.lists.size)};
        for (const char letter : label) t.g.lists.push(letter);
        t.g.lists.push(0);
        t.call(operation_of<print_op<decltype(slot_for<X>())>>, operands, 2);
        return tensor_at<X>(t, operands[0]);
    } else {
        return refused(t);
    }
}

/// Sends what the program `run` prints to `stream`, such as a `std::ostream`, and no longer to the standard output. The
/// stream has to outlive the calls.
template <class Program, class Stream>
    requires requires { (std::declval<Stream&>() << "").flush(); }
void print_to(Program& run, Stream& stream) {
    detail::program_access::runner_of(run).print_to(
        {.write = [](void* to, const char* line) { (*static_cast<Stream*>(to) << line).flush(); }, .stream = &stream});
}

}  // namespace weft::debug
