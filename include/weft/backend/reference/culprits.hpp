#pragma once

#include <weft/backend/reference/counter.hpp>
#include <weft/ir/notes.hpp>
#include <weft/ir/region.hpp>

// The elements at which an operation has made a NaN or an infinity from finite operands, and the words for one.

namespace weft::detail::plain::inline WEFT_ISA {

enum class number_class : unsigned char { finite, nan, infinity, minus_infinity };

/// It reads the bits, and so holds under -ffast-math too. Integers are finite.
WEFT_ON_DEMAND
number_class classify(element_type type, bits value) {
    if (!has_fractions(type)) return number_class::finite;
    const int fraction_bits = type == element_type::f64   ? 52
                              : type == element_type::f32 ? 23
                              : type == element_type::f16 ? 10
                                                          : 7;
    const std::uint64_t sign = std::uint64_t{1} << (8 * size_of(type) - 1);
    const std::uint64_t infinity = sign - (std::uint64_t{1} << fraction_bits);
    const std::uint64_t magnitude = static_cast<std::uint64_t>(value) & (sign - 1);
    if (magnitude != infinity) return magnitude < infinity ? number_class::finite : number_class::nan;
    return (static_cast<std::uint64_t>(value) & sign) != 0 ? number_class::minus_infinity : number_class::infinity;
}

/// Gives each culprit a number, which is the lower the earlier it was made. The culprits of one run of one node share a
/// record.
WEFT_ON_DEMAND
class culprit_log {
public:
    explicit culprit_log(const frame& call) : call_(call) {}

    /// The next culprit belongs to a further run of a node.
    void close_record() { is_open_ = false; }

    /// Returns the number of the element at `position` of `n`.
    std::int64_t add(const node& n, std::int64_t position, number_class made, const running_loop* loop) {
        if (!std::exchange(is_open_, true)) open_record(n, loop);
        return records_[records_.size - 1].first + position * classes + static_cast<int>(made);
    }

    const node& maker_of(std::int64_t culprit) const { return *record_of(culprit).maker; }

    /// As in "euler.cpp:17: sqrt gave NaN at [2, 40], in iteration 3 of the repeat at euler.cpp:15".
    message words_for(std::int64_t culprit) const {
        const record& found = record_of(culprit);
        const node& n = *found.maker;
        const auto made = static_cast<number_class>((culprit - found.first) % classes);
        message words;
        if (n.where.line > 0) add_line(words, n.where) << ": ";
        // A `where` makes nothing itself, but a composite fails through one.
        const char* composite = note_of(*call_.plan, n).composite;
        const bool is_failure = n.code == opcode::where && *note_of(*call_.plan, n).subject == 0;
        words << (is_failure ? std::exchange(composite, "") : subject_of(*call_.plan, n)) << " gave "
              << (made == number_class::nan        ? "NaN"
                  : made == number_class::infinity ? "infinity"
                                                   : "-infinity");
        add_index(words, found, (culprit - found.first) / classes);
        if (*composite != 0) words << ", inside " << composite;
        if (n.where.caller > n.where.line) words << ", with an operand from line " << n.where.caller;
        for (int i = found.first_loop; i < found.end_loop; ++i) {
            const node& loop = *loops_[i].call;
            words << ", in iteration " << loops_[i].iteration << " of the "
                  << (is_reversal(*call_.plan, loop) ? "loop" : loop.op->name);
            if (loop.where.line > 0) add_line(words << " at ", loop.where);
        }
        return words;
    }

    /// Whether a loop goes back through the iterations of another, from checkpoints.
    static bool is_reversal(const graph& g, const node& loop) {
        return compare(note_of(g, loop).subject, reversal_subject) == 0;
    }

private:
    static constexpr int classes = 4;

    struct record {
        std::int64_t first = 0;  ///< the least number that it covers
        const node* maker = nullptr;
        int rank = 0;
        std::int64_t extent[max_rank]{};
        int first_loop = 0;  ///< in `loops_`, from the innermost one out
        int end_loop = 0;
    };

    void open_record(const node& n, const running_loop* innermost) {
        const counter size(call_, n.shape);
        record fresh{.first = end_, .maker = &n, .rank = size.rank, .first_loop = loops_.size};
        for (int a = 0; a < size.rank; ++a) fresh.extent[a] = size.extent[a];
        // The arm of a `cond` has no iterations to speak of, and the loops within a reversal are weft's own.
        for (const running_loop* each = innermost; each != nullptr; each = each->outer) {
            const bool is_within_reversal = each->outer != nullptr && is_reversal(*call_.plan, *each->outer->call) &&
                                            body_of(*call_.plan, *each->call).length == unbounded;
            if (body_of(*call_.plan, *each->call).length != 1 && !is_within_reversal)
                loops_.push({.call = each->call, .iteration = each->iteration});
        }
        fresh.end_loop = loops_.size;
        records_.push(fresh);
        end_ += size.size * classes;
    }

    const record& record_of(std::int64_t culprit) const {
        int low = 0;
        for (int end = records_.size; end - low > 1;) {
            const int middle = low + (end - low) / 2;
            if (records_[middle].first <= culprit) low = middle;
            else end = middle;
        }
        return records_[low];
    }

    static message& add_line(message& words, const source_line& where) {
        return words << file_name(where.file) << ':' << where.line;
    }

    /// A node has no axis of extent 1, so this puts back those that its tensor has.
    static void add_index(message& words, const record& found, std::int64_t position) {
        std::int64_t index[max_rank] = {};
        for (int a = found.rank - 1; a >= 0; position /= found.extent[a--]) index[a] = position % found.extent[a];
        unsigned axes = found.maker->flags.declared_axes;
        int others = 0;
        for (unsigned rest = axes; rest > 1; rest >>= 1) others += (rest & 1) == 0 ? 1 : 0;
        if (axes == 0 || others != found.rank) axes = 1U << found.rank;
        if (axes == 1) return;
        const char* separator = " at [";
        for (int a = 0; axes > 1; axes >>= 1)
            words << std::exchange(separator, ", ") << ((axes & 1) != 0 ? 0 : index[a++]);
        words << ']';
    }

    const frame& call_;
    vector<record> records_;
    vector<running_loop> loops_;
    std::int64_t end_ = 0;  ///< of the numbers that the records cover
    bool is_open_ = false;
};

}  // namespace weft::detail::plain::inline WEFT_ISA
