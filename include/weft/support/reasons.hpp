#pragma once

// Without this, g++ would list the expansions of the macros below twice in each error.
#pragma GCC system_header

#include <weft/support/text.hpp>

// Every reason for which weft refuses a graph. `static_assert` takes only a literal in C++20, hence the macro.
#define WEFT_REASONS(X) \
    X(unknown_element_type, "weft has no such element type") \
    X(types_differ, "the element types differ, and do not mix without cast<T>") \
    X(floating_literal, "a floating literal does not mix with an integer or bool tensor") \
    X(literal_out_of_range, "the literal does not fit the tensor's element type") \
    X(needs_floating, "needs float or double: use cast<T>, or floor_divide for integers") \
    X(needs_cast, "this type is only for storage: use cast<float>") \
    X(needs_number, "needs a number, not bool: use cast<T>") \
    X(needs_real, "needs real numbers: use real, imag or abs") \
    X(complex_rank_too_high, "a complex port, or operand of a kernel, has at most 5 axes") \
    X(needs_bool, "needs bool: compare, or use cast<bool>") \
    X(needs_integer_type, "needs an integer type: use cast<T>") \
    X(needs_integral_type, "needs bool or an integer type: compare, or use cast<T>") \
    X(needs_integer, "an index must be an integer") \
    X(needs_vector, "starts and columns have rank 1") \
    X(needs_vector_or_matrix, "the dense operand has rank 1 or 2") \
    X(tensor_as_condition, "a tensor is no C++ condition: use where, cond, while_loop, repeat or maximum") \
    X(tensor_as_number, \
      "a tensor is no C++ number: write sqrt(x) and the like without std::, and use auto or cast<T>") \
    X(tensor_in_stream, "a tensor has no value until the graph runs: use debug::print(\"x\", x)") \
    X(extent_as_number, "a dim has no value until the graph runs: use repeat<n> for a loop, or min_extent") \
    X(extent_in_arithmetic, "a dim is a number only beside a tensor: use x / n, or cast<T>(extent_of<0>(x))") \
    X(axis_or_bound, "an integer could be a bound or an axis: write maximum(x, 0) or max<0>(x), and likewise for min") \
    X(signed_modulo, "C++ and NumPy differ on negative integers: use remainder(a, b), which has the sign of b") \
    X(subscript_needs_vector, "x[i] is for rank 1, since C++ drops the i of x[i, j]: write x(i) or x(i, j)") \
    X(extent_too_long, "an extent has at most 12 terms and 126 characters") \
    X(rank_too_high, "the rank is at most 6") \
    X(negative_extent, "an extent is negative") \
    X(no_broadcast, "the shapes do not broadcast") \
    X(shapes_differ, "the shapes differ") \
    X(inner_extents_differ, "the inner extents differ") \
    X(needs_rank, "an operand of rank 0 has no axis to contract") \
    X(needs_matrices, "needs matrices, which have rank 2 or more") \
    X(needs_square_matrices, "the matrices are not square") \
    X(right_sides_differ, "the right-hand sides do not fit the matrices") \
    X(both_triangles, "a matrix is either lower or upper") \
    X(needs_three_components, "the vectors must have a static extent of 3") \
    X(no_such_matrix_norm, "matrix_norm: the order is frobenius, nuclear, or 1, 2 or inf with either sign") \
    X(no_such_axis, "no such axis") \
    X(repeated_axis, "an axis is named twice") \
    X(not_a_permutation, "the axes are not a permutation") \
    X(sizes_differ, "the numbers of elements differ") \
    X(too_many_indices, "there are more indices than axes") \
    X(bad_index, "an index is an integer, an integer tensor, a range, a window or whole") \
    X(zero_step, "the step of a range cannot be 0") \
    X(slice_does_not_fit, "the slice does not fit") \
    X(nothing_to_reduce, "there is no element to choose from") \
    X(too_few_elements, "the axis has fewer than k elements") \
    X(needs_unit_extent, "the axis needs a static extent of 1") \
    X(needs_static_extent, "the axis needs a static extent") \
    X(needs_rank_one, "the operand needs rank 1") \
    X(unknown_option, "no such option") \
    X(unpaired_axes, "takes a count, or as many axes of one operand as of the other") \
    X(bad_subscript, "subscripts are letters, commas, one -> and one ... in each list") \
    X(subscripts_do_not_fit, "there is a list for each operand, with a letter for each axis") \
    X(bad_result_letter, "a letter of the result stands there once, and in some operand") \
    X(letter_extents_differ, "the extents of a letter differ") \
    X(write_to_input, "cannot assign to an in or a scratch port") \
    X(write_to_variable, "cannot assign to a var: use update") \
    X(write_to_temporary, "cannot write through a view, a broadcast or an unnamed result: name it first") \
    X(write_to_accumulator, "an acc can only be added to, with += or -=") \
    X(read_of_accumulator, "an acc cannot be read") \
    X(read_of_unassigned, "reads elements of an out that are unassigned") \
    X(never_assigned, "an out is never assigned, or only by a statement that has an error above") \
    X(not_a_variable, "only a var or a slice of one can be updated") \
    X(updates_overlap, "two updates of one variable overlap") \
    X(updates_may_overlap, "whether two updates of one variable overlap depends on a tensor's value") \
    X(mode_not_supported, "the operation does not support the demanded mode") \
    X(not_an_addend, "cannot add_to: the result is not added to or subtracted from a tensor of its shape") \
    X(addend_is_subtracted, "cannot add_to: the operation can only add its result, which is subtracted") \
    X(addend_read_again, "cannot add_to: the addend has another reader") \
    X(addend_needs_storage, "cannot add_to: the addend cannot be computed in the loop that adds it") \
    X(accumulator_read_again, "cannot add_to: the accumulator is read again") \
    X(accumulator_is_operand, "cannot add_to: the product reads its accumulator") \
    X(accumulator_is_read, "cannot add_to: the operation reads its accumulator") \
    X(accumulator_not_writable, "cannot add_to: the accumulator's memory cannot take the sum") \
    X(operand_read_again, "cannot work in_place: the operand is read again") \
    X(operand_read_elsewhere, "cannot work in_place: the operand is read at other indices than are written") \
    X(operand_not_writable, "cannot work in_place: no operand's memory can take the result") \
    X(not_an_operation, "an operation is an empty struct with a static apply, run or view") \
    X(too_many_operands, "a pointwise operation has at most 8 operands, and an opaque one 32") \
    X(body_does_not_fit, "apply must take one generic type for all operands, and return it (see vectorizes)") \
    X(no_shape_rule, "the shape rule does not take these operands (it gets no attributes)") \
    X(no_scratch_rule, "scratch does not take these operands, or returns no tensor") \
    X(effect_needs_kernel, "only an opaque operation can have an effect") \
    X(no_storing_mode, "modes must name a type: a mode_list with write or add_to") \
    X(reads_do_not_fit, "reads must be a read_list with an entry for each tensor operand") \
    X(nothing_to_replace, "in_place needs an operand that is read as same_element") \
    X(kernel_does_not_fit, "run must take a sink for each result and then the arguments, in every declared mode") \
    X(kernel_returns, "run must return nothing: a result goes through its sink, or is a declared view") \
    X(view_does_not_fit, "view must map the result's indices to the operand's") \
    X(derivative_does_not_fit, "derivative must return a tensor like each floating operand") \
    X(no_derivative, "the operation has no derivative") \
    X(not_a_loss, "the loss must have rank 0: reduce it, or use vjp") \
    X(not_watched, "a derivative is by a port, a weight or a watch(e)") \
    X(no_jacobian, "needs [rows..., m] and [rows..., n], with a static m of at most 64") \
    X(rows_are_mixed, "jacobian: a row of the result depends on other rows") \
    X(sharing_unknown, "the loss is shared, and the derivative cannot tell whether the ranks share this value") \
    X(has_captures, "the function and its derivative cannot capture: pass tensors as arguments") \
    X(body_returns_no_pair, "the body must return a std::pair of tensors, or of tuples of them") \
    X(carry_differs, "the body changes the type or the shape of what it carries") \
    X(lengths_differ, "the scanned axes differ") \
    X(body_leaks, "a body cannot write to ports or to names outside it: carry or return the value") \
    X(loop_too_wide, "a loop, or its derivative, has over 4096 operands and results") \
    X(no_tensor_to_carry, "some argument of the loop has to be a tensor") \
    X(returns_no_tensors, "the body must return a tensor, or a pair, a tuple, an array or a struct of them") \
    X(bad_condition, "the condition must be a bool tensor of rank 0") \
    X(bad_count, "the count must be an integer tensor of rank 0") \
    X(negative_count, "the count is negative") \
    X(bad_counter, "the counter must be a dim that no port and no enclosing loop uses, and a graph has at most 64") \
    X(arms_differ, "the two arms return different types or shapes") \
    X(items_differ, "the mapped axes differ") \
    X(effect_in_vmap, "the body of a vmap cannot have an effect, or update a var") \
    X(counter_in_vmap, "under vmap, the items cannot differ in the counter of a loop") \
    X(weight_differs, "one name is used for two different weights") \
    X(trains_half, "a weight of 16 bits cannot be trained: keep it in float, or name it with state") \
    X(no_weights, "no trained weight has been named under this prefix") \
    X(complex_weight, "an optimiser takes real weights: join two of them with make_complex") \
    X(bad_setting, "a setting is out of range") \
    X(bad_rewrite, "a pass would corrupt the graph") \
    X(not_a_port, "every parameter of a graph must be a port, such as in or out, or a struct of them with WEFT_NAMES") \
    X(member_not_a_port, "every member of a struct of ports is a port: a number is an in<double>") \
    X(names_incomplete, "WEFT_NAMES must list all members, in their order") \
    X(names_repeat, "two ports have one name: make their structs members of another") \
    X(unknown_name, "no port has this name: only the members of a struct with WEFT_NAMES have one") \
    X(missing_name, "a call with names lacks the argument") \
    X(name_twice, "an argument is named twice") \
    X(too_many_dims, "a graph has at most 64 dims") \
    X(graph_returns, "a graph returns void: assign its result to an out port") \
    X(argument_count, "the numbers of arguments and ports differ") \
    X(argument_kind, "an argument is a contiguous range, a view, or a plain value for rank 0") \
    X(argument_not_a_communicator, "a communicator port takes an MPI_Comm") \
    X(argument_unevaluated, "an Eigen expression has no dense memory to bind: assign it to a matrix, or call eval()") \
    X(argument_unstrided, \
      "an mdspan or a Kokkos view needs a strided layout and the default accessor, with no atomics") \
    X(argument_not_a_store, "a params port takes a weights store") \
    X(argument_not_on_device, "on_cuda, a params port takes device_weights: upload the store to them") \
    X(not_for_one_thread, "per_thread takes static extents, weights that it only reads, and loops and products alone") \
    X(no_store, "the graph has no such params port") \
    X(argument_type, "the element types of an argument and its port differ") \
    X(argument_rank, "the ranks of a view and its port differ") \
    X(argument_not_writable, "the port is written, but its argument is const or a temporary") \
    X(unknown_dim, "given names a dim that the graph does not have") \
    X(missing_dim, "a dim needs a given") \
    X(invalid_target, "a size of the target is out of range") \
    X(invalid_plan, "the verifier rejects the plan, which is a fault in weft")

namespace weft::detail {

#define WEFT_REASON_NAME(name, sentence) name,
enum class reason : unsigned char { none, already_reported, WEFT_REASONS(WEFT_REASON_NAME) };
#undef WEFT_REASON_NAME

#define WEFT_REASON_SENTENCE(name, sentence) sentence,
inline constexpr const char* reason_sentences[] = {"", "", WEFT_REASONS(WEFT_REASON_SENTENCE)};
#undef WEFT_REASON_SENTENCE

#if WEFT_DETAIL_GCC < 14
template <reason Why, class Details, bool Ok = false>
struct error {};

#define WEFT_ERROR(name, why) \
    template <class Details, bool Ok> \
    struct error<reason::name, Details, Ok> { \
        static constexpr bool raise() { \
            static_assert(Ok, "weft: " why); \
            return Ok; \
        } \
    };
WEFT_REASONS(WEFT_ERROR)
#undef WEFT_ERROR
#endif

}  // namespace weft::detail
