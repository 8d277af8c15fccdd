#pragma once

#include <weft/backend/cpu/loop/instructions.hpp>
#include <weft/backend/cpu/simd/gather.hpp>

// The code of the instructions that gather from a table and scatter into one.

namespace weft::detail::simd::inline WEFT_ISA {

template <const operation* Descriptor, instruction_form Form, action Act>
    requires(has_table(Act))
struct instruction_code<Descriptor, Form, Act> {
    /// The instruction's own register keeps the bounds along a row.
    WEFT_INLINE static void start_row(auto* file, const address* rows, const instruction& line, int self) {
        kept(file[self][0])[0] = bounds(rows, line).choices;
        kept(file[self][0])[1] = bounds(rows, line).stride;
    }

    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void run(auto* file, const address* rows, const instruction& line, [[maybe_unused]] int self,
                                auto* running, std::int64_t column, int count) {
        const int live = How == transfer_kind::masked || How == transfer_kind::padded ? count : Form.lanes;
        if constexpr (Act == action::gather)
            ((value(file[self][Vs]) = table<How>(file, rows, line, Vs, running[0], column).gather(live)), ...);
        else (table<How>(file, rows, line, Vs, running[0], column).add(value(file[line.operand[1]][Vs]), live), ...);
    }

private:
    static constexpr element_type index_type = Form.operand[0].type;
    using index = element_t<index_type>;

    WEFT_INLINE static auto& value(vector_register<Form.lanes>& room) {
        return value_in<Form.result.type, Form.result.carrier>(room);
    }

    WEFT_INLINE static std::int64_t* kept(vector_register<Form.lanes>& room) {
        return reinterpret_cast<std::int64_t*>(room.bytes);
    }

    WEFT_INLINE static const index_bounds& bounds(const address* rows, const instruction& line) {
        return *pointer_to<index_bounds>(rows[line.partner]);
    }

    template <transfer_kind How>
    WEFT_INLINE static auto table(auto* file, const address* rows, const instruction& line, int v,
                                  vector_register<Form.lanes>& own, std::int64_t column) {
        constexpr bool is_in_memory = Form.has_stored_index && How == transfer_kind::whole;
        const std::int64_t first = column + v * Form.lanes;
        std::int64_t pitch = 0;

        if constexpr (Form.reach == addressing::strided) pitch = rows[-1 - line.access];

        return table_lanes<moved_t<Form.result.type>, Form.is_packed, is_in_memory, index, Form.lanes>{
            .row = rows[line.access] + first * pitch,
            .pitch = pitch,
            .indices = value_in<index_type, index_type>(file[line.operand[0]][v]),
            .offset = static_cast<index>(line.literal),
            .in_memory = is_in_memory ? pointer_to<index>(rows[line.home]) + first : nullptr,
            .choices = kept(own)[0],
            .stride = kept(own)[1],
            .bounds = bounds(rows, line)};
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
