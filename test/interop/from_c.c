#include <graphs.h>
#include <stdio.h>
#include <string.h>

/* Built as C99 and as C++. */

static int failures = 0;

#define CHECK(condition) ((condition) ? 0 : (++failures, printf("line %d: %s\n", __LINE__, #condition)))

static void arrays_keep_their_padding_and_refusals_write_nothing(void) {
    const double x[] = {1, 2, -1, 3, 4, -1};
    double y[] = {0, 0, 9, 0, 0, 9};
    const graphs_const_double_2d from = {x, {2, 2}, {1, 3}};
    const graphs_double_2d to = {y, {2, 2}, {1, 3}}, narrow = {y, {2, 1}, {1, 3}}, absent = {NULL, {2, 2}, {1, 2}};
    const int64_t dims[] = {100, 100};
    scale_handle* scale = NULL;
    CHECK(scale_create(&scale) == graphs_ok && scale_reserve(scale, dims) == graphs_ok);
    CHECK(scale_run(scale, from, 2, to) == graphs_ok);
    CHECK(scale_run(scale, from, 3, narrow) == graphs_refused && strstr(scale_message(scale), "extent 1, but needs 2"));
    CHECK(scale_run(scale, from, 3, absent) == graphs_refused && strstr(scale_message(scale), "null"));
    CHECK(y[0] == 2 && y[1] == 4 && y[2] == 9 && y[3] == 6 && y[4] == 8 && y[5] == 9);

    CHECK(scale_create(NULL) == graphs_null_pointer && scale_reserve(scale, NULL) == graphs_null_pointer);
    CHECK(scale_run(NULL, from, 2, to) == graphs_null_pointer && strstr(scale_message(NULL), "null"));
    scale_destroy(scale);
    scale_destroy(NULL);
}

static void givens_scalars_and_foreign_ports_pass_and_exceptions_do_not(void) {
    const bool flags[] = {true, false, true};
    const graphs_const_bool_1d passed = {flags, {3}, {1}};
    int64_t total = 1;
    tally_handle* tally = NULL;
    CHECK(tally_create(&tally) == graphs_ok);
    CHECK(tally_run(tally, 5, 7, passed, 200, &total) == graphs_ok && total == 1 + 7000 + 2 + 10 + 200);
    CHECK(tally_run(tally, 5, -1, passed, 0, &total) == graphs_exception);
    CHECK(strcmp(tally_message(tally), "no such ticket") == 0);
    CHECK(tally_run(tally, 5, 7, passed, 0, NULL) == graphs_null_pointer && strstr(tally_message(tally), "argument 5"));
    tally_destroy(tally);
}

static void structs_of_ports_keep_their_names(void) {
    const double rho[] = {2, 4};
    double flux[] = {0, 0}, total = 1;
    const graphs_const_double_1d from = {rho, {2}, {1}};
    const graphs_double_1d to = {flux, {2}, {1}};
    const push_step step = {0.5F, 6, 100};
    push_face face;
    push_handle* push = NULL;
    face.total = &total;
    face.flux = to;
    face.I_ = -10;
    face.left_gamma = 1.5F;
    face.left_rho = from;
    face.left_is_ideal = true;
    CHECK(push_create(&push) == graphs_ok && push_run(push, face, 0.25, step) == graphs_ok);
    CHECK(flux[0] == -6.75 && flux[1] == -3.75 && total == 104);
    face.flux.extents[0] = 1;
    CHECK(push_run(push, face, 0, step) == graphs_refused && strstr(push_message(push), "flux: axis 0 has extent 1"));
    CHECK(strstr(push_message(push), "n = 2 from left.rho"));
    face.total = NULL;
    CHECK(push_run(push, face, 0, step) == graphs_null_pointer && strstr(push_message(push), "for total"));
    push_destroy(push);
}

static void shorts_pass_by_value_and_as_arrays(void) {
    int16_t samples[] = {300, -1};
    const graphs_int16_1d passed = {samples, {2}, {1}};
    amplify_handle* amplify = NULL;
    CHECK(amplify_create(&amplify) == graphs_ok && amplify_run(amplify, -300, passed) == graphs_ok);
    CHECK(samples[0] == -24464 && samples[1] == 300);
    amplify_destroy(amplify);
}

static void halves_pass_as_their_bits(void) {
    const uint16_t x[] = {0x4f00, 0xbf80}; /* 2^31 and -1 */
    uint32_t y[] = {7, 7};
    const graphs_const_bfloat16_1d from = {x, {2}, {1}};
    const graphs_uint32_1d to = {y, {2}, {1}};
    widen_handle* widen = NULL;
    CHECK(widen_create(&widen) == graphs_ok && widen_run(widen, 0x3e00 /* 1.5 */, from, to) == graphs_ok);
    CHECK(y[0] == 0xc0000000U && y[1] == 0);
    widen_destroy(widen);
}

static void handles_share_a_store(void) {
    const float x[] = {1, 2, 3}, weight[] = {1, 0, 0, 1, 1, 1};
    const int64_t extents[] = {3, 2}, turned[] = {2, 3}, negative[] = {-1};
    float y[2], copy[6];
    const graphs_const_float_2d from = {x, {1, 3}, {3, 1}};
    const graphs_float_2d to = {y, {1, 2}, {2, 1}};
    layer_handle *first = NULL, *second = NULL;
    model_handle* model = NULL;
    CHECK(layer_create(&first) == graphs_ok && layer_create(&second) == graphs_ok && model_create(&model) == graphs_ok);
    CHECK(layer_run(first, model, from, to) == graphs_refused && strstr(layer_message(first), "\"weight\""));
    CHECK(layer_run(first, NULL, from, to) == graphs_null_pointer);
    CHECK(layer_initialize(first, NULL, 0, 0, NULL) == graphs_null_pointer);
    CHECK(layer_initialize(first, model, 1, 0, NULL) == graphs_refused);
    CHECK(layer_initialize(first, model, 0, 0, NULL) == graphs_ok);
    CHECK(layer_run(second, model, from, to) == graphs_ok && y[0] == 6 && y[1] == 6);
    CHECK(model_set(model, "weight", "float", 2, extents, weight) == graphs_ok);
    CHECK(layer_run(second, model, from, to) == graphs_ok && y[0] == 4 && y[1] == 5);
    CHECK(model_get(model, "weight", "float", 2, extents, copy) == graphs_ok && !memcmp(copy, weight, sizeof copy));

    CHECK(model_get(model, "weight", "float", 2, turned, copy) == graphs_refused);
    CHECK(strstr(model_message(model), "is float[3, 2], not float[2, 3]"));
    CHECK(model_get(model, "bias", "float", 0, NULL, copy) == graphs_refused);
    CHECK(model_set(model, "bias", "half", 0, NULL, weight) == graphs_refused);
    CHECK(model_set(model, "bias", "float", 7, extents, weight) == graphs_refused);
    CHECK(model_set(model, "bias", "float", 1, negative, weight) == graphs_refused);
    CHECK(model_set(model, "bias", "float", 1, extents, NULL) == graphs_null_pointer);
    CHECK(model_set(model, NULL, "float", 1, extents, weight) == graphs_null_pointer);
    layer_destroy(first);
    layer_destroy(second);
    model_destroy(model);
}

static void any_byte_but_zero_is_a_true_bool(void) {
    const unsigned char bytes[] = {0xff, 0, 2};
    const graphs_const_bool_1d passed = {(const bool*)bytes, {3}, {1}};
    int64_t total = 0;
    tally_handle* tally = NULL;
    CHECK(tally_create(&tally) == graphs_ok);
    CHECK(tally_run(tally, 1, 0, passed, 0, &total) == graphs_ok && total == 2);
    tally_destroy(tally);
}

static void complex_numbers_pass_by_value_and_as_arrays(void) {
    double z[] = {1, 2, 3, 0};
    const float parts[] = {1, 2};
    weft_complex64 factor;
    const graphs_complex128_1d passed = {(weft_complex128*)(void*)z, {2}, {1}};
    turn_handle* turn = NULL;
    memcpy((void*)&factor, parts, sizeof factor);
    CHECK(turn_create(&turn) == graphs_ok && turn_run(turn, factor, passed) == graphs_ok);
    CHECK(z[0] == -3 && z[1] == 4 && z[2] == 3 && z[3] == 6);
    turn_destroy(turn);
}

int main(void) {
    complex_numbers_pass_by_value_and_as_arrays();
    arrays_keep_their_padding_and_refusals_write_nothing();
    givens_scalars_and_foreign_ports_pass_and_exceptions_do_not();
    structs_of_ports_keep_their_names();
    shorts_pass_by_value_and_as_arrays();
    halves_pass_as_their_bits();
    handles_share_a_store();
    any_byte_but_zero_is_a_true_bool();
    return failures;
}
