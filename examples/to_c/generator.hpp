#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>
#include <weft/extend.hpp>

// Translates a graph of floats with static extents into standalone C99. Each node is one loop nest, and a view is only
// a change of strides. The translator sees to it that a value with two readers is computed once.

namespace to_c {

namespace ir = weft::ir;

/// Where the C code finds the elements of a node. A literal has no strides.
struct place {
    std::string name;
    bool is_literal = false;
    std::int64_t offset = 0;
    std::vector<std::int64_t> strides{};

    /// `indices` has a letter for each axis.
    [[nodiscard]] std::string at(const std::string& indices) const {
        if (is_literal) return name;
        std::string position = std::to_string(offset);
        for (std::size_t axis = 0; axis < strides.size(); ++axis)
            position += " + " + std::to_string(strides[axis]) + " * " + indices[axis];
        return name + '[' + position + ']';
    }
};

class generator {
public:
    using places = ir::operands<place>;

    std::string parameters;
    std::ostringstream body;

    place operator()(ir::port n, places) {
        place whole = packed("p" + std::to_string(n.position()), n);
        parameters += std::string(n.position() > 0 ? ", " : "") +
                      (n.kind() == ir::port_kind::in ? "const float* " : "float* ") + whole.name;
        return whole;
    }

    place operator()(ir::constant n, places) {
        const auto value = n.value<float>();
        std::ostringstream literal;
        if (std::isfinite(value)) literal << '(' << std::hexfloat << value << "f)";
        else literal << (std::isnan(value) ? "NAN" : value > 0 ? "INFINITY" : "(-INFINITY)");
        return {literal.str(), true};
    }

    place operator()(ir::view n, places in) {
        if (n.is_flat()) ir::unsupported(n);
        const auto stride = [&](int axis) { return axis < 0 ? 0 : in[0].strides[static_cast<std::size_t>(axis)]; };
        place part{in[0].name, false, in[0].offset};
        for (int a = 0; a < n.operand(0).rank(); ++a) part.offset += number(n.start(a)) * stride(a);
        for (int j = 0; j < n.rank(); ++j) part.strides.push_back(number(n.step(j)) * stride(n.source_axis(j)));
        return part;
    }

    place operator()(ir::map n, places in) {
        static const std::map<std::string, std::string> forms{
            {"+", "$0 + $1"},      {"-", "$0 - $1"},      {"*", "$0 * $1"},
            {"/", "$0 / $1"},      {"unary -", "-$0"},    {"exp", "expf($0)"},
            {"tanh", "tanhf($0)"}, {"sqrt", "sqrtf($0)"}, {"maximum", "larger($0, $1)"}};
        const auto form = std::ranges::find_if(forms, [&](const auto& each) { return n.is(each.first); });
        if (form == forms.end()) ir::unsupported(n);
        std::string code = form->second;
        for (std::size_t at = 0; (at = code.find('$')) != std::string::npos;)
            code.replace(at, 2, in[code[at + 1] - '0'].at(letters));
        place result = declare(n);
        body << loops_over(n) << result.at(letters) << " = " << code << ";\n";
        return result;
    }

    place operator()(ir::reduce n, places in) {
        if (!n.is("sum") && !n.is("max")) ir::unsupported(n);
        std::string kept;
        for (int axis = 0; axis < n.operand(0).rank(); ++axis)
            if (!n.reduces(axis)) kept += letters[axis];
        place result = declare(n);
        const std::string total = result.at(kept);
        body << loops_over(n) << result.at(letters) << (n.is("sum") ? " = 0;\n" : " = -INFINITY;\n")
             << loops_over(n.operand(0)) << total
             << (n.is("sum") ? " += " + in[0].at(letters) : " = larger(" + total + ", " + in[0].at(letters) + ')')
             << ";\n";
        return result;
    }

    place operator()(ir::product n, places in) {
        if (!n.has_depth()) ir::unsupported(n);
        const std::string own(letters, static_cast<std::size_t>(n.rank()));
        const std::string left = own.substr(0, own.size() - (n.has_columns() ? 1 : 0));
        const std::string batch = left.substr(0, left.size() - (n.has_rows() ? 1 : 0));
        const ir::node a = n.operand(0);
        place result = declare(n);
        body << loops_over(n) << result.at(own) << " = 0;\n"
             << loops_over(n) << loop('z', a.extent(a.rank() - 1)) << result.at(own) << " += " << in[0].at(left + 'z')
             << " * " << in[1].at(batch + 'z' + own.back()) << ";\n";
        return result;
    }

    place operator()(ir::splice n, places in) {
        if (!n.is_whole() || !n.operand(0).is("port") || ir::port_of(n).kind() != ir::port_kind::out)
            ir::unsupported(n);
        body << loops_over(n) << in[0].at(letters) << " = " << in[1].at(letters) << ";\n";
        return in[0];
    }

private:
    static constexpr const char* letters = "ijklmn";

    static std::int64_t number(const ir::size& size) {
        if (!size.is_static()) throw std::invalid_argument("to_c: " + size.text() + " is not static");
        return size.value();
    }

    static place packed(const std::string& name, const ir::node& n) {
        if (!n.holds<float>()) throw std::invalid_argument("to_c: " + std::string(n.name()) + " does not hold float");
        place whole{name, false, 0, std::vector<std::int64_t>(static_cast<std::size_t>(n.rank()), 1)};
        for (int axis = n.rank() - 1; axis > 0; --axis) {
            const auto a = static_cast<std::size_t>(axis);
            whole.strides[a - 1] = whole.strides[a] * number(n.extent(axis));
        }
        return whole;
    }

    place declare(const ir::node& n) {
        place array = packed("t" + std::to_string(n.id()), n);
        body << "\n    float " << array.name << '['
             << (n.rank() > 0 ? std::max<std::int64_t>(array.strides[0] * number(n.extent(0)), 1) : 1) << "];\n";
        return array;
    }

    static std::string loop(char index, const ir::size& count) {
        std::ostringstream text;
        text << "for (long " << index << " = 0; " << index << " < " << number(count) << "; ++" << index << ") ";
        return text.str();
    }

    static std::string loops_over(const ir::node& n) {
        std::string nest = "    ";
        for (int axis = 0; axis < n.rank(); ++axis) nest += loop(letters[axis], n.extent(axis));
        return nest;
    }
};

/// A C function with a pointer to packed row-major floats for each port.
inline std::string generate(const ir::graph& graph, const std::string& name) {
    const auto is_letter = [](char c) { return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
    if (!is_letter(name[0]) ||
        !std::ranges::all_of(name, [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); }))
        throw std::invalid_argument("to_c: the function's name is no C identifier");
    generator writer;
    ir::translate<place>(graph, writer);
    return "#include <math.h>\n\n#define larger(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))\n\nvoid " + name + '(' +
           writer.parameters + ") {" + writer.body.str() + "}\n";
}

}  // namespace to_c
