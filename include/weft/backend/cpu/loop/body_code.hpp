#pragma once

#include <utility>
#include <weft/backend/cpu/loop/instructions.hpp>
#include <weft/backend/cpu/loop/padded_tail.hpp>
#include <weft/backend/cpu/loop/reduce_instruction.hpp>
#include <weft/backend/cpu/loop/struct_code.hpp>
#include <weft/backend/cpu/loop/table_instructions.hpp>
#include <weft/schedule/schedule.hpp>

// Runs the instructions of a body on a few vectors at one place. The loop in kernel.hpp chooses the places. Nothing
// here is instantiated for each instruction, which is what keeps a large graph quick to compile.

namespace weft::detail::simd::inline WEFT_ISA {

constexpr int lanes_of(const loop_choices& choices) { return 4 * width<float> / choices.lane_bytes; }

/// Some positions within a body of `Size` instructions.
template <int Size>
struct positions {
    int count = 0;
    int at[static_cast<unsigned>(Size)]{};

    constexpr void add(int position) { at[count++] = position; }
};

/// A body as the generated code reads it. It has its own copy of the instructions, since g++ takes time in proportion
/// to the index to fold a load from a constant array.
template <int Size>
struct listing {
    instruction lines[static_cast<unsigned>(Size)]{};
    instruction_form forms[static_cast<unsigned>(Size)]{};
    positions<Size> invariant;  ///< the same along a row
    positions<Size> varying;
    positions<Size> reductions;
    positions<Size> tables;   ///< the gathers and scatters
    positions<Size> held;     ///< the loads and stores of what stays in registers through the iterations of a scan
    positions<Size> structs;  ///< the lowest field of each struct that is worth moving whole
    int test = none;
    int condition = none;        ///< the register that holds the condition of the loop
    int transposed_load = none;  ///< is in none of these, since the loop fills its register
    access_use uses[2 * static_cast<unsigned>(Size)]{};
    int access_count = 0;
    bool folds_lanes = false;  ///< it has running totals along the row
    bool has_user_body = false;
    bool has_strides = false;

    constexpr listing(const instruction* source, const loop_choices& choices) {
        for (int i = 0; i < Size; ++i) {
            const instruction& line = lines[i] = source[i];
            describe(line, choices, forms[i]);
            const bool is_result = line.act == action::store || line.act == action::reduce;
            if (line.uniform && !is_result) invariant.add(i);
            else if (line.act == action::load && line.access == choices.transposed) transposed_load = i;
            else varying.add(i);
            if (line.act == action::reduce) reductions.add(i);
            if (has_table(line.act)) tables.add(i);
            if (line.act == action::test) test = i;
            if (line.act == action::test && line.partner != none) condition = lines[line.partner].home;
            if (line.access != none) note_use(line, is_result, i);
            has_user_body = has_user_body || line.code == opcode::user;
        }
        for (int i = 0; i < Size && has_strides; ++i)
            if (lines[i].field.count != 0 && lines[i].field.first == i && moves_with_struct(i)) structs.add(i);
    }

    /// The instruction of a field of the struct that starts with `first`, or `none`.
    constexpr int position_of(int first, int index) const {
        for (int i = 0; i < Size; ++i)
            if (lines[i].field == struct_field{first, index, lines[first].field.count}) return i;
        return none;
    }

    /// The struct of the same size whose fields are all that the struct `first` stores, or `none`.
    constexpr int permuted_struct(int first) const {
        if (lines[first].act != action::store) return none;
        const struct_field& source = lines[lines[first].operand[0]].field;
        for (int index = 0; index < lines[first].field.count; ++index) {
            const struct_field& each = lines[lines[position_of(first, index)].operand[0]].field;
            if (each.count != lines[first].field.count || each.first != source.first) return none;
        }
        return source.first;
    }

    constexpr bool moves_with_struct(int position) const {
        const struct_field& own = lines[position].field;
        if (own.count == 0) return false;
        if (permuted_struct(own.first) != none) return true;
        int transfers = 0;
        for (int index = 0; index < own.count; ++index)
            if (const int field = position_of(own.first, index); field != none)
                transfers += forms[field].lanes / (lines[field].reach == addressing::strided ? 1 : 2);
        return pays_to_regroup(own.count, transfers);
    }

private:
    constexpr void describe(const instruction& line, const loop_choices& choices, instruction_form& form) const {
        const bool is_function = line.act == action::apply && is_costly(*line.op);
        form.act = line.act;
        form.uniform = line.uniform && line.act == action::reduce;
        form.mode = line.mode == add_to_mode ? add_to_mode : no_mode;
        form.code = line.code;
        form.has_narrow_terms = line.narrow_terms != none;
        form.vector_math = choices.vector_math || !is_function || line.code == opcode::user;
        form.is_called = choices.calls_functions && is_function;
        form.lanes = lanes_of(choices);
        form.arity = line.arity;
        form.result = {.type = line.type, .carrier = line.carrier};
        for (int k = 0; k < line.arity; ++k) form.operand[k] = forms[line.operand[k]].result;
        if (line.guard != none) {
            form.is_guarded = true;
            form.guard_carrier = lines[line.guard].carrier;
        }
        form.is_packed = line.is_packed;
        if (has_table(line.act)) form.has_stored_index = line.home != none;
        if (line.narrow_terms != none) form.operand[1] = forms[line.narrow_terms].result;
        if (line.act != action::apply || line.arity < 2) return;
        if (const instruction& last = lines[line.operand[line.arity - 1]];
            last.act == action::literal && (choices.uses_literals || line.code == opcode::where))
            note_literal(line, last.literal, form);
        else if (line.code == opcode::where && lines[line.operand[1]].act == action::literal)
            form.zero_arm = is_floating(line.type) && lines[line.operand[1]].literal == 0 ? 1 : 0;
    }

    /// The last operand of an operation is a literal, which may allow cheaper code.
    static constexpr void note_literal(const instruction& line, bits literal, instruction_form& form) {
        const bool is_narrow = line.type == element_type::f32;
        if (line.code == opcode::where && is_floating(line.type) && literal == 0) form.zero_arm = 2;
        else if (line.code == opcode::divide)
            form.has_literal_divisor =
                is_narrow ? has_split_reciprocal<float>(literal) : has_split_reciprocal<double>(literal);
        else if (line.code == opcode::floor_divide || line.code == opcode::remainder)
            form.has_literal_divisor = !is_floating(line.type) && literal > 0;
        else if (line.code == opcode::pow && form.vector_math)
            form.doubled_exponent = is_narrow ? doubled_exponent<float>(literal) : doubled_exponent<double>(literal);
    }

    constexpr void note_use(const instruction& line, bool is_result, int position) {
        const bool is_strided = line.reach != addressing::contiguous;
        if (is_strided) {
            has_strides = true;
            forms[position].reach = line.reach;
            if (line.reach == addressing::held) held.add(position);
        }
        const bool reduces = line.act == action::reduce;
        const bool has_index = reduces && ops::finds_index(line.code);
        access_count = greater_of(access_count, line.access + (has_index || has_table(line.act) ? 2 : 1));
        folds_lanes = folds_lanes || (reduces && line.uniform && !has_index);
        if (line.uniform || has_table(line.act) || line.act == action::count) return;
        const element_type type = reduces ? line.op->reduction.accumulator(line.type) : line.type;
        uses[line.access] = {.size = size_of(type),
                             .is_real = is_floating(type),
                             .reads = !is_result || line.mode == add_to_mode,
                             .writes = is_result,
                             .strided = is_strided};
        if (has_index) uses[line.access + 1] = {.size = 8, .is_real = false, .reads = true, .writes = true};
    }
};

template <const schedule& Plan, int Body>
inline constexpr listing<Plan.bodies.data[Body].count> listing_of{Plan.instructions.data + Plan.bodies.data[Body].first,
                                                                  Plan.bodies.data[Body].loop};

template <int Count>
using indices = std::make_integer_sequence<int, Count>;

template <const auto& Text, auto List, int... Ks>
auto positions_in(std::integer_sequence<int, Ks...>) -> std::integer_sequence<int, (Text.*List).at[Ks]...>;

template <const auto& Text, auto List>
using listed = decltype(positions_in<Text, List>(indices<(Text.*List).count>{}));

/// It is no member of `body_code`, or g++ would go through that class's packs for each instruction.
template <const auto& Text, int I>
using code_of = instruction_code<Text.lines[I].op, Text.forms[I], Text.forms[I].act>;

/// Each function passes its arguments on to the instructions that have a part in it. `Vs` number the vectors.
template <const auto& Text, class Listing = std::remove_cvref_t<decltype(Text)>,
          class = listed<Text, &Listing::invariant>, class = listed<Text, &Listing::varying>,
          class = listed<Text, &Listing::reductions>, class = listed<Text, &Listing::held>,
          class = listed<Text, &Listing::tables>>
class body_code;

template <const auto& Text, class Listing, int... Invariant, int... Varying, int... Reductions, int... Held,
          int... Tables>
class body_code<Text, Listing, std::integer_sequence<int, Invariant...>, std::integer_sequence<int, Varying...>,
                std::integer_sequence<int, Reductions...>, std::integer_sequence<int, Held...>,
                std::integer_sequence<int, Tables...>> {
public:
    WEFT_INLINE static void start_row([[maybe_unused]] auto* file, [[maybe_unused]] const address* rows) {
        WEFT_FOR_EACH(code_of<Text, Invariant>::start_row(file, rows, Text.lines[Invariant], Invariant));
        WEFT_FOR_EACH(code_of<Text, Tables>::start_row(file, rows, Text.lines[Tables], Tables));
    }

    /// `file` holds what outlasts an iteration: invariants, a transposed operand, and totals, which count from `first`.
    /// All else has a local file. g++ dissolves that here, and would else take quadratic time in each caller.
    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void run(auto* file, const address* rows, int first, std::int64_t column, int count,
                                std::integer_sequence<int, Vs...>) {
        vector_register<Text.forms[0].lanes> own[std::extent_v<decltype(Listing::lines)>][sizeof...(Vs)];
        WEFT_FOR_EACH(spread<Text.lines[Invariant].type, Text.lines[Invariant].carrier, Vs...>(own[Invariant],
                                                                                               file[Invariant][0]));
        if constexpr (constexpr int held = Text.transposed_load; held != none)
            spread<Text.lines[held].type, Text.lines[held].carrier, Vs...>(own[held], file[held][0]);
        if constexpr (sizeof...(Held) == 0)
            WEFT_FOR_EACH(code_of<Text, Varying>::template run<How, Vs...>(own, rows, Text.lines[Varying], Varying,
                                                                           file[Varying] + first, column, count));
        else
            WEFT_FOR_EACH(code_of<Text, Varying>::template run<How, Vs...>(
                own, rows, Text.lines[Varying], Varying,
                file[Text.lines[Varying].home != none ? Text.lines[Varying].home : Varying] + first, column, count));
    }

    /// How many of a row's `columns` can go through `run_on_structs`.
    template <int... Structs>
    WEFT_INLINE static std::int64_t packed_columns(const cursor* accesses, std::int64_t columns,
                                                   std::integer_sequence<int, Structs...>) {
        std::int64_t least = columns;
        ((least = lesser(least, struct_code<Text, Structs>::reach(accesses, columns))), ...);
        return least;
    }

    /// As `run`, for whole vectors. It loads the structs first, and stores them last.
    template <int... Vs, int... Structs>
    WEFT_INLINE static void run_on_structs(auto* file, const address* rows, std::int64_t column,
                                           std::integer_sequence<int, Vs...>, std::integer_sequence<int, Structs...>) {
        constexpr int lanes = Text.forms[0].lanes;
        vector_register<lanes> own[std::extent_v<decltype(Listing::lines)>][sizeof...(Vs)];
        WEFT_FOR_EACH(spread<Text.lines[Invariant].type, Text.lines[Invariant].carrier, Vs...>(own[Invariant],
                                                                                               file[Invariant][0]));
        (struct_code<Text, Structs>::template load<Vs...>(own, rows, column), ...);
        WEFT_FOR_EACH(std::bool_constant<Text.moves_with_struct(Varying)>::value
                          ? void()
                          : code_of<Text, Varying>::template run<transfer_kind::whole, Vs...>(
                                own, rows, Text.lines[Varying], Varying, file[Varying], column, lanes));
        (struct_code<Text, Structs>::template store<Vs...>(own, rows, column), ...);
    }

    template <int... Vs>
    WEFT_INLINE static void start_totals(auto* file, std::integer_sequence<int, Vs...>) {
        (code_of<Text, Reductions>::template start<Vs...>(file, Reductions), ...);
    }

    /// Loads what is held, ahead of the first iteration.
    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void hold([[maybe_unused]] auto* file, [[maybe_unused]] const address* rows,
                                 [[maybe_unused]] std::int64_t column, [[maybe_unused]] int count,
                                 std::integer_sequence<int, Vs...>) {
        WEFT_FOR_EACH(code_of<Text, Held>::template hold<How, Vs...>(file[Text.lines[Held].home], rows,
                                                                     Text.lines[Held], column, count));
    }

    /// Whether a further iteration can change any of these vectors.
    template <int... Vs>
    WEFT_INLINE static bool goes_on([[maybe_unused]] auto* file, std::integer_sequence<int, Vs...>) {
        if constexpr (Text.test == none) return true;
        else return code_of<Text, Text.test>::template holds<Vs...>(file[Text.test], Text.lines[Text.test]);
    }

    /// Whether the condition of the loop holds in all lanes of these vectors.
    template <int... Vs>
    WEFT_INLINE static bool all_go_on(auto* file, std::integer_sequence<int, Vs...>) {
        auto all = condition_in(file, 0);
        ((all = both(all, condition_in(file, Vs))), ...);
        return !any(!all);
    }

    /// Whether it holds in more than so many `lanes`.
    template <int... Vs>
    WEFT_INLINE static bool more_go_on_than(int lanes, auto* file, std::integer_sequence<int, Vs...>) {
        using real = element_t<Text.lines[Text.condition].carrier>;
        return fold_lanes<ops::add>((masked_by<true>::apply(condition_in(file, Vs), vec<real>(1)) + ...)) >
               static_cast<real>(lanes);
    }

    /// Tells the compiler that the condition holds in all lanes, so that it drops what only serves the others.
    template <int... Vs>
    WEFT_INLINE static void assume_condition(auto* file, std::integer_sequence<int, Vs...>) {
        using real = element_t<Text.lines[Text.condition].carrier>;
        ((condition_in(file, Vs) = mask<real>{xsimd::batch_bool<real>(true)}), ...);
    }

    /// Stores the carries, after the last iteration.
    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void release([[maybe_unused]] auto* file, [[maybe_unused]] const address* rows,
                                    [[maybe_unused]] std::int64_t column, [[maybe_unused]] int count,
                                    std::integer_sequence<int, Vs...>) {
        WEFT_FOR_EACH(code_of<Text, Held>::template release<How, Vs...>(file[Text.lines[Held].home], rows,
                                                                        Text.lines[Held], column, count));
    }

    template <int Count>
    WEFT_INLINE static void join_totals(auto* file) {
        (code_of<Text, Reductions>::template join<Count>(file, Reductions), ...);
    }

    template <transfer_kind How, int... Vs>
    WEFT_INLINE static void finish_totals(auto* file, const address* rows, std::int64_t column, int count,
                                          std::integer_sequence<int, Vs...>) {
        (code_of<Text, Reductions>::template finish<How, Vs...>(file, rows, Text.lines[Reductions], Reductions, column,
                                                                count),
         ...);
    }

    /// Whether all rows add to the same totals.
    WEFT_INLINE static bool totals_stay(const cursor* accesses) {
        return ((accesses[Text.lines[Reductions].access].next_row == 0) && ...);
    }

    /// Folds all rows of each accumulator into its first row.
    static void merge_rows(const cursor* accesses, std::int64_t columns, std::int64_t rows) {
        for (std::int64_t row = 1; row < rows; ++row)
            for (std::int64_t column = 0; column < columns; ++column)
                (code_of<Text, Reductions>::merge(accesses, Text.lines[Reductions], column, row), ...);
    }

private:
    WEFT_INLINE static auto& condition_in(auto* file, int v) {
        return value_in<element_type::boolean, Text.lines[Text.condition].carrier>(file[Text.condition][v]);
    }
};

}  // namespace weft::detail::simd::inline WEFT_ISA
