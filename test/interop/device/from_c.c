#include <device_graphs.h>
#include <stdio.h>
#include <string.h>

int count_devices(void);
void* new_stream(void);
void* to_device(const void* from, size_t bytes, void* stream);
void to_host(void* to, const void* from, size_t bytes);

static int failures = 0;

#define CHECK(condition) ((condition) ? 0 : (++failures, printf("line %d: %s\n", __LINE__, #condition)))

static void a_call_runs_on_its_stream_and_refuses_host_memory(void* stream) {
    const double x[] = {1, 2, -1, 3, 4, -1};
    double y[] = {0, 0, 9, 0, 0, 9}, total = 100;
    const device_graphs_const_double_2d from = {to_device(x, sizeof x, stream), {2, 2}, {1, 3}};
    const device_graphs_const_double_2d on_host = {x, {2, 2}, {1, 3}};
    const device_graphs_double_2d to = {to_device(y, sizeof y, stream), {2, 2}, {1, 3}};
    double* const device_total = to_device(&total, sizeof total, stream);
    const int64_t dims[] = {10, 10};
    scale_handle* scale = NULL;
    CHECK(scale_create(&scale) == device_graphs_ok && scale_reserve(scale, dims) == device_graphs_ok);
    CHECK(scale_set_stream(scale, stream) == device_graphs_ok && strcmp(scale_instruction_set(), "cuda") == 0);
    CHECK(scale_run(scale, from, 2, to, device_total) == device_graphs_ok);
    CHECK(scale_run(scale, on_host, 3, to, device_total) == device_graphs_refused);
    CHECK(strstr(scale_message(scale), "host pointer"));
    CHECK(scale_run(scale, from, 3, to, &total) == device_graphs_refused &&
          strstr(scale_message(scale), "host pointer"));
    CHECK(scale_run(scale, from, 3, to, NULL) == device_graphs_null_pointer);
    CHECK(scale_synchronize(scale) == device_graphs_ok);
    to_host(y, to.data, sizeof y);
    to_host(&total, device_total, sizeof total);
    CHECK(y[0] == 2 && y[1] == 4 && y[2] == 9 && y[3] == 6 && y[4] == 8 && y[5] == 9 && total == 110);
    CHECK(scale_set_stream(NULL, stream) == device_graphs_null_pointer);
    CHECK(scale_synchronize(NULL) == device_graphs_null_pointer);
    scale_destroy(scale);
}

static void neither_side_uses_stale_weights_and_a_bad_index_changes_none(void* stream) {
    const int32_t indices[] = {2, 0, 3};
    const int64_t three = 3;
    float table[] = {1, 2, 3}, y[] = {0, 0};
    const device_graphs_const_int32_1d rows = {to_device(indices, sizeof indices, stream), {2}, {1}};
    const device_graphs_const_int32_1d bad_rows = {rows.data + 1, {2}, {1}}, host_rows = {indices, {2}, {1}};
    const device_graphs_float_1d to = {to_device(y, sizeof y, stream), {2}, {1}}, host_to = {y, {2}, {1}};
    model_handle* model = NULL;
    learn_handle* learn = NULL;
    learn_on_host_handle* host = NULL;
    CHECK(!model_create(&model) && !learn_create(&learn) && !learn_on_host_create(&host));
    CHECK(!learn_set_stream(learn, stream) && !model_download(model, stream));
    CHECK(learn_run(learn, model, rows, to) == device_graphs_refused && strstr(learn_message(learn), "upload it"));
    CHECK(!model_upload(model, stream) && !learn_initialize(learn, model, 0, 0, NULL));
    CHECK(learn_run(learn, model, rows, to) == device_graphs_refused && strstr(learn_message(learn), "upload it"));
    CHECK(!model_upload(model, stream) && !model_set(model, "table", "float", 1, &three, table));
    CHECK(learn_run(learn, model, rows, to) == device_graphs_refused && strstr(learn_message(learn), "upload it"));

    CHECK(!model_upload(model, stream) && !learn_run(learn, model, rows, to) && !learn_run(learn, model, rows, to));
    CHECK(!learn_synchronize(learn));
    to_host(y, to.data, sizeof y);
    CHECK(y[0] == 6 && y[1] == 2);
    CHECK(!learn_run(learn, model, bad_rows, to) && learn_synchronize(learn) == device_graphs_refused);
    CHECK(strstr(learn_message(learn), "the index 3 is out of range"));

    CHECK(model_get(model, "table", "float", 1, &three, table) == device_graphs_refused);
    CHECK(strstr(model_message(model), "download it"));
    CHECK(model_set(model, "table", "float", 1, &three, table) == device_graphs_refused);
    CHECK(learn_initialize(learn, model, 0, 0, NULL) == device_graphs_refused);
    CHECK(learn_on_host_run(host, model, host_rows, host_to) == device_graphs_refused);
    CHECK(!model_download(model, NULL) && !model_get(model, "table", "float", 1, &three, table));
    CHECK(table[0] == 4 && table[1] == 8 && table[2] == 12);
    CHECK(!learn_on_host_run(host, model, host_rows, host_to) && y[0] == 12);
    CHECK(learn_run(learn, model, rows, to) == device_graphs_refused && strstr(learn_message(learn), "upload it"));
    CHECK(model_upload(NULL, stream) == device_graphs_null_pointer);
    model_destroy(model);
    learn_destroy(learn);
    learn_on_host_destroy(host);
}

static void a_missing_gpu_is_a_message(void) {
    scale_handle* scale = NULL;
    CHECK(scale_create(&scale) == device_graphs_ok && scale_synchronize(scale) == device_graphs_refused);
    CHECK(strstr(scale_message(scale), "there is no GPU"));
    scale_destroy(scale);
}

int main(void) {
    if (count_devices() == 0) {
        a_missing_gpu_is_a_message();
        puts("skipped: the caller in C has no GPU");
    } else {
        a_call_runs_on_its_stream_and_refuses_host_memory(new_stream());
        neither_side_uses_stale_weights_and_a_bad_index_changes_none(new_stream());
    }
    return failures != 0;
}
