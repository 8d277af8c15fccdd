#pragma once

#include <weft/ir/graph.hpp>

// What `debug::check_finite` needs to know of a node beyond its value, to name it as the user would. Only a trace for
// that option takes these notes.

namespace weft::detail {

using note_text = text<64>;

/// Says that a node is one of those that weft writes for a single operation of the user's.
struct node_note {
    const char* subject = "";    ///< that operation, for a derivative or a complex number. Else it is empty.
    const char* composite = "";  ///< the function of weft's in which it stands, if any
};

/// The subject of the loop with which a derivative goes back through another loop from checkpoints.
inline constexpr const char* reversal_subject = "reversal";

/// The pointers last until the graph gets more letters.
WEFT_PER_ISA constexpr node_note note_of(const graph& g, const node& n) {
    if (n.flags.note == none) return {};
    const char* const subject = g.letters.data + n.flags.note;
    const char* end = subject;
    while (*end != 0) ++end;
    return {.subject = subject, .composite = end + 1};
}

/// What the user calls the operation of a node.
WEFT_PER_ISA constexpr const char* subject_of(const graph& g, const node& n) {
    if (const char* const noted = note_of(g, n).subject; *noted != 0) return noted;
    if (n.code == opcode::mark) return "a function";
    if (n.kind == family::scatter && n.code == opcode::add) return "scatter_add";
    return n.op != nullptr ? n.op->name : traits_of(n.kind).name;
}

/// Returns the value for `node_flags::note`.
constexpr int add_note(graph& g, const note_text& subject, const note_text& composite) {
    const int first = g.letters.size;
    for (int i = 0; i <= subject.size; ++i) g.letters.push(subject.chars[i]);
    for (int i = 0; i <= composite.size; ++i) g.letters.push(composite.chars[i]);
    return first;
}

/// Notes that the nodes from `first` on stand for `prefix` and the operation of `original`.
constexpr void note_expansion(graph& g, int first, const char* prefix, const node& original) {
    if (first == g.nodes.size) return;
    note_text subject;
    note_text composite;
    subject << prefix << subject_of(g, original);
    composite << note_of(g, original).composite;
    const int note = add_note(g, subject, composite);
    for (int id = first; id < g.nodes.size; ++id) {
        node& n = g.nodes.data[id];
        n.flags.note = note;
        if (n.shape == original.shape) n.flags.declared_axes = original.flags.declared_axes;
    }
}

/// Notes that the nodes from `first` on, and those of regions from `first_enclosed` on, are part of `function`, as the
/// compiler spells that. An `operator()` runs a function of the user's, and so does not count.
constexpr void note_composite(graph& g, int first, int first_enclosed, const char* function) {
    note_text name;
    for (; *function != 0 && *function != '<'; ++function) name << *function;
    if (name.size == 0 || compare(name.chars, "operator()") == 0) return;
    const int note = add_note(g, {}, name);
    const auto claim = [&](vector<node>& nodes, int from) {
        for (int id = from; id < nodes.size; ++id)
            if (*note_of(g, nodes.data[id]).subject == 0) nodes.data[id].flags.note = note;
    };
    claim(g.nodes, first);
    claim(g.enclosed, first_enclosed);
}

/// Notes the axes of the first tensor that has node `id` as its value.
constexpr void note_axes(graph& g, int id, const extent_list& declared) {
    unsigned axes = 1U << declared.rank;
    for (int a = 0; a < declared.rank; ++a) axes |= declared.at[a].is(1) ? 1U << a : 0;
    if (unsigned char& noted = g.nodes.data[id].flags.declared_axes; noted == 0)
        noted = static_cast<unsigned char>(axes);
}

}  // namespace weft::detail
