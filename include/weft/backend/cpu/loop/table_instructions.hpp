#pragma once

#include <weft/backend/cpu/loop/instructions.hpp>
#include <weft/backend/cpu/simd/gather.hpp>

// The code of the instructions that gather from a table and scatter into one.

namespace weft::detail::simd::inline WEFT_ISA {

template <const operation* Descriptor, instruction_form Form, action Act>
    requires(has_table(Act))
struct instruction_code<Descriptor, Form, Act> {
    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void run(auto* file, const address* rows, const instruction& line, [[maybe_unused]] int self,
                                auto*, std::int64_t column, int count) {
        const int live = How == transfer_kind::masked || How == transfer_kind::padded ? count : Form.lanes;
        if constexpr (Act == action::gather)
            ((value(file[self][Vs]) = table<How>(file, rows, line, Vs, column).gather(live)), ...);
        else (table<How>(file, rows, line, Vs, column).add(value(file[line.operand[1]][Vs]), live), ...);
    }

private:
    static constexpr element_type index_type = Form.operand[0].type;
    using index = element_t<index_type>;

    WEFT_INLINE static auto& value(vector_register<Form.lanes>& room) {
        return value_in<Form.result.type, Form.result.carrier>(room);
    }

    template <transfer_kind How>
    WEFT_INLINE static auto table(auto* file, const address* rows, const instruction& line, int v,
                                  std::int64_t column) {
        std::int64_t pitch = 0;
        if constexpr (Form.reach == addressing::strided) pitch = rows[-1 - line.access];
        constexpr bool is_in_memory = Form.has_stored_index && How == transfer_kind::whole;
        return table_lanes<element_t<Form.result.type>, Form.has_packed_table, is_in_memory, index, Form.lanes>{
            .row = rows[line.access] + (column + v * Form.lanes) * pitch,
            .pitch = pitch,
            .indices = value_in<index_type, index_type>(file[line.operand[0]][v]),
            .offset = static_cast<index>(line.literal),
            .bounds = *pointer_to<index_bounds>(rows[line.partner]),
            .in_memory = is_in_memory ? pointer_to<index>(rows[line.home]) + column + v * Form.lanes : nullptr};
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
